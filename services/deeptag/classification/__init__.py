"""The service that trains, evaluates and serves classifiers."""

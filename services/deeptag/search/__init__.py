"""The service that finds similar images and duplicates."""

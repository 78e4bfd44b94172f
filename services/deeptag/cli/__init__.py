"""The `deeptag` command. It speaks only to the REST API, and starts a gateway when none is running."""

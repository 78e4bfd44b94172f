"""The REST API. Routes convert, call a service or read the catalogue, and convert back."""

"""Importing from IIIF."""

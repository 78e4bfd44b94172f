"""Importing from Wikimedia Commons."""

"""Classifiers and their predictions."""

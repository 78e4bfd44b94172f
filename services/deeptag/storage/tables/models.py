"""Backbones that users added or trained."""

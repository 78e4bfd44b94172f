"""Deciding from the pixels whether two pictures are one photograph, or show one thing."""

"""Turns a committed graph and a weights file into a runnable model. Imported on first use only."""

"""Regenerates the committed graphs and calibrations. Needs the `train` extra."""

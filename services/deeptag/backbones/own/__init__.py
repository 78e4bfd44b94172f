"""Turns a network that a museum brings into one file that takes our pixels. Imported in a worker only."""

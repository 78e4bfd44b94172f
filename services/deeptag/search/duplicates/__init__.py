"""Finding duplicates: candidates from the indexes, verdicts from the pixels, decisions from people."""

"""The form of a large index: one-bit codes in memory find candidates, and a mapped file scores them."""

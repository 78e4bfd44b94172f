"""Up to where an index is exact. Apart from the index, so that asking does not load FAISS."""

EXACT_VECTORS = 20_000
EXACT_NUMBERS_ON_A_GPU = 2**29
"""2 GiB, in the process and again on the GPU."""

"""The catalogue, which is the truth about every collection, and the store of bytes beside it."""

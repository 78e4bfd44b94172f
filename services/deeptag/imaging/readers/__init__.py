"""One module a decoding library. Each is imported only when a file needs it."""

"""Reading keywords from files and sidecars, and writing them into copies. No pixel is decoded."""

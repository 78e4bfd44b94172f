"""Getting a collection's records back out: as tables, and as keywords in files."""

"""Each route, the main commands and the pages, timed on collections of several sizes."""

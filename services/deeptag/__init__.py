"""DeepTag: image embedding, search and clustering for museums and heritage archives."""

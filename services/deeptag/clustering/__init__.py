"""The service that clusters a collection with K-means and exports the result."""

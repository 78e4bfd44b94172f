"""What crosses the network: fetching, IIIF, Commons and webhooks."""

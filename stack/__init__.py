"""Cluster mode on one machine, as real processes on loopback. For developers and tests; not shipped."""

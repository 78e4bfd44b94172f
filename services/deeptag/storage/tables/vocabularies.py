"""Thesauri, and what files brought with them."""

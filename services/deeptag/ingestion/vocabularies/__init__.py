"""Loading a thesaurus from SKOS or a table."""

"""Runs in a worker, which frees the memory that a large thesaurus takes."""

import re
from pathlib import Path

from deeptag.core.errors import naming
from deeptag.core.vocabularies import Thesaurus
from deeptag.ingestion.vocabularies.tabular import read_table

_XML = re.compile(rb"<(\?xml|!|[\w.-]+:RDF\b|RDF\b)")
_TURTLE = re.compile(rb"(?im)^(@?(prefix\s+\S*:|base)\s*<|(<[^>\s]*>|_:\S+)\s+(<|a\s))")


def read_thesaurus(path: Path, filename: str, encoding: str | None) -> Thesaurus:
    with path.open("rb") as file:
        start = file.read(2**16).lstrip(b"\xef\xbb\xbf \t\r\n")
    if not (_XML.match(start) or _TURTLE.search(start) or filename.lower().endswith((".ttl", ".nt", ".rdf"))):
        return read_table(path, filename, encoding)
    from deeptag.ingestion.vocabularies.skos import read_skos

    with naming(filename):
        return read_skos(path, as_xml=bool(_XML.match(start)))

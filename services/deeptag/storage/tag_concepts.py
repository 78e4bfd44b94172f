"""Which of a collection's tags stand for a concept, or for a narrower one."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import sqlalchemy as sa

from deeptag.core.tags import SEPARATOR, TagSpec, folded_facet, folded_path
from deeptag.core.vocabularies import folded_name, is_uri
from deeptag.storage import vocabularies
from deeptag.storage.catalogue import View
from deeptag.storage.tables import tags


class _Tag(NamedTuple):
    id: int
    folded_path: str
    folded_facet: str
    uri: str | None


def tags_within(view: View, terms: Sequence[TagSpec]) -> set[int]:
    """By URI, or else by a label among the terms of their paths."""
    has_thesaurus = bool(terms and vocabularies.listed(view))
    reach: dict[str | None, set[str]] = {}
    for term in terms:
        name = _name_of(view, term) if has_thesaurus else term.uri or term.path
        names = reach.setdefault(term.facet and folded_facet(term.facet), set())
        names.update([folded_name(name)] if term.uri or is_uri(name) else ())
        names.update(vocabularies.names_within(view, name) if has_thesaurus else ())
    if not any(reach.values()):
        return set()
    query = sa.select(tags.c.id, tags.c.folded_path, tags.c.folded_facet, tags.c.uri)
    rows = list(map(_Tag._make, view.connection.execute(query.where(tags.c.collection_id == view.id)).all()))
    # A tag that names its concept is not mistaken for another concept with the same label.
    identified = vocabularies.known_among(view, {folded_name(row.uri) for row in rows if row.uri})
    uris = {(row.folded_facet, row.folded_path): folded_name(row.uri) for row in rows if row.uri}
    uris = {place: uri for place, uri in uris.items() if uri in identified}
    return {
        row.id
        for row in rows
        for facet, names in reach.items()
        if facet in (None, row.folded_facet) and not names.isdisjoint(_names_of(row, uris))
    }


def _name_of(view: View, term: TagSpec) -> str:
    """A whole path means the concept of the tag that has it, if that names one that is known."""
    if term.uri or SEPARATOR not in term.path:
        return term.uri or term.path
    named = (tags.c.collection_id == view.id) & (tags.c.folded_path == folded_path(term.path))
    uris = map(folded_name, filter(None, view.connection.scalars(sa.select(tags.c.uri).where(named))))
    return min(vocabularies.known_among(view, set(uris)), default=term.path.rpartition(SEPARATOR)[2])


def _names_of(tag: _Tag, uris: Mapping[tuple[str, str], str]) -> tuple[str, ...]:
    """Each term of its path, or that term's URI where it is known."""
    places, names = _terms_of(tag.folded_path)
    if uris:
        names = tuple(
            uris.get((tag.folded_facet, at)) or name for at, name in zip(places, names, strict=True)
        )
    return (folded_name(tag.uri), *names) if tag.uri else names


@lru_cache(maxsize=65_536)
def _terms_of(path: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """For each term of a folded path: the path up to it, and its name."""
    terms = path[1:-1].split(SEPARATOR)
    places = (SEPARATOR.join(["", *terms[:depth], ""]) for depth in range(1, len(terms) + 1))
    return tuple(places), tuple(map(folded_name, terms))

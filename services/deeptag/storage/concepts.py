"""Looking concepts up."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa

from deeptag.core.tags import TagSpec, as_term
from deeptag.core.vocabularies import Concept, ConceptLabel, ConceptRef, folded_name
from deeptag.storage.catalogue import View
from deeptag.storage.statements import batches
from deeptag.storage.tables.vocabularies import concept_names, concept_parents, vocabularies
from deeptag.storage.vocabularies import in_collection

ConceptKey = tuple[int, int]
"""A vocabulary's id, and the concept's number in it."""

_MATCHES = 1_000
_KEY = (concept_names.c.vocabulary_id, concept_names.c.concept)


def matching(view: View, text: str, enough: int) -> list[ConceptKey]:
    """Those with a name that is the text or begins with it; then, if too few, those with a label that holds it."""
    wanted, folded = folded_name(text), concept_names.c.folded
    begins = (folded >= wanted) & (folded < f"{wanted}\U0010ffff")
    holds = folded.contains(wanted, autoescape=True) & (concept_names.c.kind != "uri")
    found: dict[ConceptKey, None] = {}
    for condition in (begins, holds):
        query = sa.select(*_KEY).where(in_collection(view), condition).order_by(folded, *_KEY).limit(_MATCHES)
        found |= dict.fromkeys((row[0], row[1]) for row in view.connection.execute(query))
        if len(found) > enough:
            break
    return list(found)


def narrower(view: View, name: str | None) -> list[ConceptKey]:
    """Directly below the concepts with this label or URI; with None, those that have no parent."""
    links = concept_parents.c
    children = sa.select(links.vocabulary_id, links.concept)
    if name is None:
        # Not by NOT EXISTS, for which SQLite scans all the links anew for each concept.
        every = sa.select(*_KEY).where(in_collection(view), concept_names.c.position == 0)
        rows = view.connection.execute(every.except_(children.where(in_collection(view, concept_parents))))
    else:
        named = sa.select(*_KEY).where(in_collection(view), concept_names.c.folded == folded_name(name))
        rows = view.connection.execute(
            children.where(sa.tuple_(links.vocabulary_id, links.parent).in_(named))
        )
    return sorted({(row[0], row[1]) for row in rows})


def described(view: View, keys: Sequence[ConceptKey], language: str | None) -> list[Concept]:
    parents = _rows_of(view, concept_parents.c.concept, keys)
    children = _rows_of(view, concept_parents.c.parent, keys)
    above = {key: [(key[0], link.parent) for link in parents[key]] for key in keys}
    names = _rows_of(
        view, concept_names.c.concept, {*keys, *(key for some in above.values() for key in some)}
    )
    titles = sa.select(vocabularies.c.id, vocabularies.c.name).where(vocabularies.c.collection_id == view.id)
    vocabulary_names = dict(view.connection.execute(titles).all())

    def concept(key: ConceptKey) -> Concept:
        own, shown = _reference(names[key], language), _shown(names[key], language)
        labels = [
            ConceptLabel(text=name.text, language=name.language, preferred=name.kind == "preferred")
            for name in names[key]
            if name.kind in ("preferred", "alternative")
        ]
        return Concept(
            **vars(own),
            vocabulary=vocabulary_names[key[0]],
            labels=labels,
            broader=[_reference(names[parent], language) for parent in above[key]],
            narrower_count=len(children[key]),
            tag=TagSpec(path=as_term(own.label), uri=own.uri, language=shown.language),
        )

    return list(map(concept, keys))


def _rows_of(view: View, number: sa.Column[int], keys: Collection[ConceptKey]) -> dict[ConceptKey, list[Any]]:
    table, found = number.table, defaultdict(list)
    for vocabulary_id in {key[0] for key in keys}:
        query = table.select().where(table.c.vocabulary_id == vocabulary_id).order_by(table.c.position)
        for batch in batches(key[1] for key in keys if key[0] == vocabulary_id):
            for row in view.connection.execute(query.where(number.in_(batch))):
                found[vocabulary_id, row._mapping[number]].append(row)
    return found


def _reference(names: list[Any], language: str | None) -> ConceptRef:
    uri = next((name.text for name in names if name.kind == "uri"), None)
    return ConceptRef(label=_shown(names, language).text, uri=uri)


def _shown(names: list[Any], language: str | None) -> Any:
    asked = (language or "en").lower()

    def merit(name: Any) -> tuple[bool, ...]:
        spoken = name.language or ""
        tongues = (spoken == asked, spoken.split("-")[0] == asked.split("-")[0])
        return (
            name.kind in ("preferred", "alternative"),
            tongues[1],
            name.kind == "preferred",
            tongues[0],
            spoken == "en",
        )

    return max(names, key=merit)

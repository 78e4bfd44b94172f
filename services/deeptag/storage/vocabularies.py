"""A collection's thesauri, and how far a term reaches in them."""

from collections.abc import Iterable

import sqlalchemy as sa

from deeptag.core.errors import NotFound
from deeptag.core.fields import composed
from deeptag.core.vocabularies import Thesaurus, Vocabulary, folded_name
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.statements import batches, insert_all, new_ids, now
from deeptag.storage.tables.vocabularies import concept_names, concept_parents, vocabularies


def listed(view: View) -> list[Vocabulary]:
    query = vocabularies.select().where(vocabularies.c.collection_id == view.id).order_by(vocabularies.c.id)
    return [Vocabulary(**row._mapping) for row in view.connection.execute(query)]


def store(edit: Edit, name: str, thesaurus: Thesaurus) -> Vocabulary:
    """In place of any of that name."""
    _drop(edit, name)
    languages = sorted({language for names in thesaurus.names for _, _, language in names if language})
    made = Vocabulary(name=name, concepts=len(thesaurus.names), languages=languages, loaded_at=now())
    own = new_ids(edit.connection, vocabularies)[0]
    edit.connection.execute(vocabularies.insert(), {"id": own, "collection_id": edit.id, **vars(made)})
    names = (
        {"vocabulary_id": own, "concept": concept, "position": position}
        | {"kind": kind, "text": text, "language": language, "folded": folded_name(text)}
        for concept, known_as in enumerate(thesaurus.names)
        for position, (kind, text, language) in enumerate(known_as)
    )
    parents = (
        {"vocabulary_id": own, "concept": concept, "parent": parent, "position": position}
        for concept, above in thesaurus.parents.items()
        for position, parent in enumerate(dict.fromkeys(above))
    )
    for named in batches(names):
        insert_all(edit.connection, concept_names, named)
    for linked in batches(parents):
        insert_all(edit.connection, concept_parents, linked)
    return made


def delete(edit: Edit, name: str) -> None:
    if not _drop(edit, composed(name)):
        raise NotFound(f"'{edit.name}' has no vocabulary named '{name}'")


def _drop(edit: Edit, name: str) -> bool:
    edit.touch()  # What a filter selects depends on it.
    named = (vocabularies.c.collection_id == edit.id) & (vocabularies.c.name == name)
    return bool(edit.connection.execute(vocabularies.delete().where(named)).rowcount)


def in_collection(view: View, table: sa.Table = concept_names) -> sa.ColumnElement[bool]:
    ours = sa.select(vocabularies.c.id).where(vocabularies.c.collection_id == view.id)
    return table.c.vocabulary_id.in_(ours)


def names_within(view: View, name: str) -> set[str]:
    """The folded labels and URIs of the concepts with this name, and of all below them by any parent."""
    called = concept_names.c.folded == folded_name(name)
    start = sa.select(concept_names.c.vocabulary_id, concept_names.c.concept).where(
        in_collection(view), called
    )
    reach = start.cte(recursive=True)
    below = (concept_parents.c.vocabulary_id == reach.c.vocabulary_id) & (
        concept_parents.c.parent == reach.c.concept
    )
    # UNION drops what it has met before, which is what ends a cycle.
    reach = reach.union(
        sa.select(concept_parents.c.vocabulary_id, concept_parents.c.concept).join(reach, below)
    )
    key = sa.tuple_(concept_names.c.vocabulary_id, concept_names.c.concept)
    return set(view.connection.scalars(sa.select(concept_names.c.folded).where(key.in_(sa.select(reach)))))


def known_among(view: View, names: Iterable[str]) -> set[str]:
    """Of these folded names."""
    query = sa.select(concept_names.c.folded).where(in_collection(view))
    found = (
        view.connection.scalars(query.where(concept_names.c.folded.in_(batch))) for batch in batches(names)
    )
    return {name for batch in found for name in batch}

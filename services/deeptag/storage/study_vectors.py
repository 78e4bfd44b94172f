"""Vectors that only studies need. Later studies reuse them, and imports do not pay for them."""

from collections.abc import Iterator, Mapping, Sequence

import sqlalchemy as sa

from deeptag.core.arrays import Vectors
from deeptag.storage import images, spaces, tables, vectors
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.images import StoredPicture
from deeptag.storage.statements import among, upsert_all
from deeptag.storage.tables.workbench import study_vectors

_OF_CURRENT_PICTURE = (study_vectors.c.image_id == tables.images.c.id) & (
    study_vectors.c.version == tables.images.c.version
)


def selected(
    view: View, model: str, revision: str, condition: sa.ColumnElement[bool]
) -> Iterator[vectors.Block]:
    """In order of id, and from the collection's own vectors if it has them."""
    for space in spaces.spaces_of(view):
        if space.ready and (space.model, space.revision) == (model, revision):
            return vectors.selected(view, space, condition)
    query = sa.select(study_vectors.c.image_id, study_vectors.c.version, study_vectors.c.data)
    query = query.where(_OF_CURRENT_PICTURE, _from(model, revision), view.visible, condition)
    return vectors.blocks_of(view, query.order_by(study_vectors.c.image_id))


def lacking(view: View, model: str, revision: str, image_ids: Sequence[int]) -> list[StoredPicture]:
    stored = sa.exists().where(_OF_CURRENT_PICTURE, _from(model, revision))
    return images.current_pictures(view, among(tables.images.c.id, image_ids), ~stored)


def add(edit: Edit, model: str, revision: str, made: Mapping[StoredPicture, Vectors]) -> None:
    existing = images.pictures_by_id(edit, (picture.image_id for picture in made))
    rows = [
        {"model": model, "revision": revision, "image_id": picture.image_id, "version": picture.version}
        | {"data": vector.astype(vectors.STORED_AS).tobytes()}
        for picture, vector in made.items()
        if picture.image_id in existing
    ]
    upsert_all(edit.connection, study_vectors, rows)


def _from(model: str, revision: str) -> sa.ColumnElement[bool]:
    return (study_vectors.c.model == model) & (study_vectors.c.revision == revision)

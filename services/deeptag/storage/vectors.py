"""Vectors of the current pictures, as the backbone gave them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sqlalchemy as sa

from deeptag.core.arrays import Ids, Vectors
from deeptag.core.errors import Conflict, NotFound
from deeptag.core.filters import Filter
from deeptag.core.images import StoredVector
from deeptag.storage import filtering
from deeptag.storage.catalogue import Edit, View, for_each_scope
from deeptag.storage.images import StoredPicture
from deeptag.storage.spaces import Space
from deeptag.storage.statements import batches, insert_columns
from deeptag.storage.tables import changes, collections, images, spaces, vectors

STORED_AS = "<f4"
_NUMBERS_THAT_STAY_CACHED = 2**18
_COLUMNS = (vectors.c.image_id, vectors.c.version, vectors.c.data)
_ONE = for_each_scope(
    sa.select(vectors.c.precision, vectors.c.data)
    .join(images)
    .where(vectors.c.space_id == sa.bindparam("space"), images.c.id == sa.bindparam("image"))
)


@dataclass(frozen=True)
class Block:
    image_ids: Ids
    versions: Ids
    vectors: Vectors


def add(
    edit: Edit,
    space_id: int,
    pictures: Sequence[tuple[int, int]],
    values: Sequence[Vectors] | Vectors,
    precision: str | None,
) -> None:
    """`pictures` are image ids with their versions."""
    columns: dict[str, list[Any]] = {
        "image_id": [image_id for image_id, _ in pictures],
        "version": [version for _, version in pictures],
        "data": [vector.tobytes() for vector in np.asarray(values, STORED_AS)],
    }
    insert_columns(edit.connection, vectors, columns, space_id=space_id, precision=precision)
    edit.note("embedded", (image_id for image_id, _ in pictures))


def fill(edit: Edit, space: Space, made: Mapping[StoredPicture, Vectors], precision: str | None) -> int:
    """Add vectors to stored pictures, but not to those that were replaced, deleted or filled meanwhile."""
    if edit.connection.scalar(sa.select(spaces.c.id).where(spaces.c.id == space.id)) is None:
        raise Conflict(f"'{space.model}' was removed from '{edit.name}' meanwhile")
    open_to_it = images.c.id.in_([picture.image_id for picture in made]) & lacking(space.id)
    current = dict(edit.connection.execute(sa.select(images.c.id, images.c.version).where(open_to_it)).all())
    kept = [picture for picture in made if current.get(picture.image_id) == picture.version]
    pictures = [(picture.image_id, picture.version) for picture in kept]
    add(edit, space.id, pictures, [made[picture] for picture in kept], precision)
    return len(kept)


def stored(view: View, space: Space, image_id: int) -> StoredVector:
    key = {"collection": view.id, "space": space.id, "image": image_id}
    row = view.connection.execute(_ONE[view.scope.sees_restricted], key).first()
    if row is None:
        raise NotFound(f"'{view.name}' has no image {image_id} with a vector from '{space.model}'")
    values = np.frombuffer(row.data, STORED_AS).tolist()
    return StoredVector(model=space.model, revision=space.revision, precision=row.precision, vector=values)


def count(view: View, space: Space, wanted: Filter | None) -> int:
    query = _selection(space, filtering.matching(view, wanted), sa.func.count())
    return int(view.connection.execute(query).scalar_one())


def has_more_than(view: View, space: Space, count: int) -> bool:
    """Restricted images too. It takes no longer for a million."""
    query = sa.select(vectors.c.image_id).where(vectors.c.space_id == space.id).offset(count).limit(1)
    return view.connection.scalar(query) is not None


def all_that_changed(view: View, since: int, image_ids: range) -> bool:
    """Given that so many images got vectors since then: whether it was those, and no other came or went."""
    image_id = changes.c.image_id
    query = sa.select(sa.func.count(), sa.func.min(image_id), sa.func.max(image_id) + 1).where(
        changes.c.collection_id == view.id,
        changes.c.number > since,
        changes.c.kind.in_(["embedded", "deleted"]),
    )
    return tuple(view.connection.execute(query).one()) == (len(image_ids), image_ids.start, image_ids.stop)


def last_changes(connection: sa.Connection) -> dict[int, int]:
    """By collection id, for whoever keeps up with them all."""
    return dict(connection.execute(sa.select(collections.c.id, collections.c.last_change)).all())


def selected(view: View, space: Space, condition: sa.ColumnElement[bool]) -> Iterator[Block]:
    """In order of id."""
    query = _selection(space, view.visible & condition, *_COLUMNS).order_by(images.c.id)
    return blocks_of(view, query, _NUMBERS_THAT_STAY_CACHED // space.dimension)


def for_index(view: View, space: Space, image_ids: Sequence[int] | None = None) -> Iterator[Block]:
    """Restricted images too: an index serves every caller, and each hit is checked against the caller's view."""
    query = sa.select(*_COLUMNS).where(vectors.c.space_id == space.id).order_by(vectors.c.image_id)
    if image_ids is None:
        yield from blocks_of(view, query)
    for batch in batches(image_ids or ()):
        unbroken = batch == list(range(batch[0], batch[0] + len(batch)))
        wanted = (
            vectors.c.image_id.between(batch[0], batch[-1]) if unbroken else vectors.c.image_id.in_(batch)
        )
        yield from blocks_of(view, query.where(wanted))


def by_image(view: View, space: Space, image_ids: Sequence[int]) -> dict[int, Vectors]:
    blocks = for_index(view, space, image_ids)
    return {
        image_id: vector
        for block in blocks
        for image_id, vector in zip(block.image_ids.tolist(), block.vectors, strict=True)
    }


def lacking(space_id: int) -> sa.ColumnElement[bool]:
    """The condition on `images` for having no vector in a space."""
    return ~sa.exists().where(vectors.c.space_id == space_id, vectors.c.image_id == images.c.id)


def _selection(space: Space, condition: sa.ColumnElement[bool], *columns: Any) -> sa.Select[*tuple[Any, ...]]:
    query = sa.select(*columns).select_from(images.join(vectors))
    return query.where(vectors.c.space_id == space.id, condition)


def blocks_of(view: View, query: sa.Select[*tuple[Any, ...]], size: int = 4096) -> Iterator[Block]:
    for rows in view.connection.execute(query.execution_options(yield_per=size)).partitions():
        image_ids, versions, data = zip(*rows, strict=True)
        values = np.frombuffer(b"".join(data), STORED_AS).reshape(len(rows), -1)
        yield Block(np.array(image_ids, np.int64), np.array(versions, np.int64), values)

"""Where imported masters lie, in the few columns that a rescan needs for each of very many."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from deeptag.core.sources import BUCKET_SCHEME, FILE_SCHEME
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.images import CURRENT
from deeptag.storage.statements import among, batches, upsert_all
from deeptag.storage.tables import deleted_sources, images, pictures
from deeptag.storage.tables.vocabularies import file_keywords


class Placement(NamedTuple):
    source: str
    stamp: str
    image_id: int
    version: int
    restricted: bool
    created_at: datetime
    byte_size: int
    sha256: str
    original_stored: bool
    job_id: int | None
    sidecar_stamp: str | None
    keywords_read: bool


class Destination(NamedTuple):
    source: str
    stamp: str
    filename: str


_PLACEMENTS = sa.select(
    *(images.c[name] for name in ("source", "stamp", "id", "version", "restricted", "created_at")),
    *(pictures.c[name] for name in ("byte_size", "sha256", "original_stored", "job_id")),
    file_keywords.c.sidecar_stamp,
    file_keywords.c.embedded.is_not(None),
).select_from(CURRENT.outerjoin(file_keywords, file_keywords.c.image_id == images.c.id))
_IN_PLACE = images.c.source.startswith(FILE_SCHEME) | images.c.source.startswith(BUCKET_SCHEME)


def beginning(view: View, prefix: str) -> dict[str, Placement]:
    """By source. Restricted images too, here and below: their files must not be taken for new ones."""
    return _found(view, [sa.func.substr(images.c.source, 1, len(prefix)) == prefix])


def at(view: View, sources: Iterable[str]) -> dict[str, Placement]:
    return _found(view, (images.c.source.in_(batch) for batch in batches(sources)))


def of_size(view: View, sizes: Iterable[int]) -> dict[str, Placement]:
    return _found(view, [among(pictures.c.byte_size, sizes)])


def move(edit: Edit, moves: Mapping[Placement, Destination]) -> None:
    """All at once, since images may trade places. Not if another import has moved one of them meanwhile."""
    present = at(edit, (end.source for move in moves.items() for end in move))
    if {place.source: place.image_id for place in moves} != {at: now.image_id for at, now in present.items()}:
        return
    image_ids = [place.image_id for place in moves]
    edit.connection.execute(images.update().where(among(images.c.id, image_ids)).values(source=None))
    rows = [{"image": place.image_id, **to._asdict()} for place, to in moves.items()]
    edit.connection.execute(images.update().where(images.c.id == sa.bindparam("image")), rows)
    edit.note("edited", image_ids)


def deleted_with(view: View, stamps: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The sources and stamps of files whose images were deleted."""
    ours = sa.select(deleted_sources.c.source, deleted_sources.c.stamp)
    ours = ours.where(deleted_sources.c.collection_id == view.id)
    for batch in batches(stamps):
        yield from view.connection.execute(ours.where(deleted_sources.c.stamp.in_(batch)))


def remember_deleted(edit: Edit, stamps: Mapping[str, str]) -> None:
    rows = [{"collection_id": edit.id, "source": source, "stamp": stamp} for source, stamp in stamps.items()]
    upsert_all(edit.connection, deleted_sources, rows)


def _found(view: View, conditions: Iterable[sa.ColumnElement[bool]]) -> dict[str, Placement]:
    ours = _PLACEMENTS.where(images.c.collection_id == view.id, _IN_PLACE)
    found = (view.connection.execute(ours.where(condition)).all() for condition in conditions)
    return {row[0]: Placement._make(row) for rows in found for row in rows}

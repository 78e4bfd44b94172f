"""Reading images."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from deeptag.core import limits
from deeptag.core.arrays import Ids
from deeptag.core.errors import NotFound
from deeptag.core.fields import Page
from deeptag.core.filters import Filter
from deeptag.core.images import Image, Picture
from deeptag.storage import filtering, tags
from deeptag.storage.catalogue import View, for_each_scope
from deeptag.storage.number_lists import fetched
from deeptag.storage.prepared import Prepared, as_list, listed
from deeptag.storage.statements import batches, cursor_numbers, json_list, page_of
from deeptag.storage.tables import deleted_sources, image_objects, images, pictures

CURRENT = images.join(
    pictures, (pictures.c.image_id == images.c.id) & (pictures.c.version == images.c.version)
)

# The second try is for matches that are too many to list again for every page.
_TRIED_FOR_EACH = (20, 200)
_PICTURE = [pictures.c[name] for name in Picture.model_fields]
_OBJECTS = sa.select(json_list(image_objects.c.name)).where(image_objects.c.image_id == images.c.id)
# Tags and objects come in the same statement, since each further one is a round trip in a cluster.
_IMAGES = sa.select(
    *(column for column in images.c if column.name in Image.model_fields and column.name != "version"),
    *_PICTURE,
    tags.OF_IMAGE.label("tags"),
    _OBJECTS.scalar_subquery().label("objects"),
).select_from(CURRENT)
_BY_IDS = for_each_scope(_IMAGES.where(images.c.id.in_(sa.bindparam("ids", expanding=True))))
_ANY_BY_IDS = {
    sees_restricted: Prepared(query)
    for sees_restricted, query in for_each_scope(
        _IMAGES.where(images.c.id.op("IN", is_comparison=True)(listed(sa.bindparam("ids", type_=sa.Text))))
    ).items()
}


@dataclass(frozen=True)
class StoredPicture:
    """One version of an image, with all that is needed to find its bytes."""

    image_id: int
    filename: str
    external_id: str | None
    source: str | None
    stamp: str | None
    latest_version: int
    version: int
    sha256: str | None
    byte_size: int | None
    width: int | None
    height: int | None
    media_type: str | None
    preview: str | None
    original_stored: bool
    job_id: int | None

    @property
    def content(self) -> str:
        """The SHA-256, for callers that have left out the images loaded as bare vectors."""
        assert self.sha256 is not None
        return self.sha256


STORED_PICTURE = (
    images.c.id,
    images.c.filename,
    images.c.external_id,
    images.c.source,
    images.c.stamp,
    images.c.version,
    *_PICTURE,
    pictures.c.preview,
    pictures.c.original_stored,
    pictures.c.job_id,
)


def count(view: View, *conditions: sa.ColumnElement[bool]) -> int:
    query = sa.select(sa.func.count()).select_from(images).where(view.visible, *conditions)
    return view.connection.execute(query).scalar_one()


def get(view: View, image_id: int) -> Image:
    found = by_ids(view, [image_id])
    if not found:
        raise NotFound(f"'{view.name}' has no image {image_id}")
    return found[image_id]


def by_ids(view: View, image_ids: Iterable[int], wanted: Filter | None = None) -> dict[int, Image]:
    """Those of them that exist, are visible and match."""
    return {image_id: Image(**fields) for image_id, fields in fields_by_id(view, image_ids, wanted).items()}


def fields_by_id(view: View, image_ids: Iterable[int], wanted: Filter | None) -> dict[int, dict[str, Any]]:
    """The same, for a caller that makes a record with more fields."""
    if wanted is None:
        prepared = _ANY_BY_IDS[view.scope.sees_restricted]
        rows = prepared.rows(view.connection, ids=as_list(list(image_ids)), collection=view.id)
        return {row["id"]: _completed(row) for row in rows}
    query = _BY_IDS[view.scope.sees_restricted].where(filtering.matching(view, wanted, few=True))
    found = (_described(view, query, ids=batch, collection=view.id) for batch in batches(image_ids))
    return {fields["id"]: fields for batch in found for fields in batch}


def page(view: View, wanted: Filter | None, cursor: str | None, limit: int) -> Page[Image]:
    (after,) = cursor_numbers(cursor or "0")
    image_ids = ids_after(view, wanted, after, limit + 1)
    found = by_ids(view, image_ids)
    return page_of([found[image_id] for image_id in image_ids], limit, lambda image: image.id)


def ids_after(view: View, wanted: Filter | None, after: int, count: int) -> list[int]:
    """Ascending. Common matches are found soonest by trying the next images, and rare ones from the indexes."""

    def first(most: int, *conditions: sa.ColumnElement[bool]) -> list[int]:
        query = sa.select(images.c.id).where(*conditions).order_by(images.c.id).limit(most)
        return list(fetched(view.connection, query).tolist())

    later = images.c.id > after
    found: list[int] = []
    is_a_filtered_page = wanted and not wanted.keeps_everything and count <= limits.PAGE_SIZE + 1
    for tried in _TRIED_FOR_EACH if is_a_filtered_page else ():
        upcoming = sa.select(images.c.id).where(view.visible, later).order_by(images.c.id)
        if (edge := view.connection.scalar(upcoming.offset(tried * count).limit(1))) is None:
            break
        found += first(
            count - len(found), filtering.matching(view, wanted, few=True), later, images.c.id <= edge
        )
        later = images.c.id > edge
        if not count / 10 <= len(found) < count:
            break
    if len(found) < count:
        found += first(count - len(found), filtering.matching(view, wanted), later)
    return found


def matching_ids(view: View, wanted: Filter | None) -> list[int]:
    """Ascending."""
    return list(ids_where(view, filtering.matching(view, wanted)).tolist())


def ids_where(view: View, condition: sa.ColumnElement[bool]) -> Ids:
    """Ascending."""
    return fetched(view.connection, sa.select(images.c.id).where(view.visible, condition))


def all_pictures(view: View, *conditions: sa.ColumnElement[bool]) -> list[StoredPicture]:
    """Earlier versions too."""
    query = sa.select(*STORED_PICTURE).select_from(images.join(pictures)).where(view.visible, *conditions)
    return [
        StoredPicture(*row)
        for row in view.connection.execute(query.order_by(images.c.id, pictures.c.version))
    ]


def versions(view: View, image_id: int) -> list[StoredPicture]:
    found = all_pictures(view, images.c.id == image_id)
    if not found:
        raise NotFound(f"'{view.name}' has no image {image_id}")
    return found


def picture(view: View, image_id: int, version: int | None = None) -> StoredPicture:
    for stored in versions(view, image_id):
        if stored.version == (version or stored.latest_version):
            return stored
    raise NotFound(f"image {image_id} has no version {version}")


def current_pictures(
    view: View, *conditions: sa.ColumnElement[bool], limit: int | None = None
) -> list[StoredPicture]:
    query = sa.select(*STORED_PICTURE).select_from(CURRENT).where(view.visible, *conditions)
    if limit:
        query = query.order_by(images.c.id).limit(limit)
    return [StoredPicture(*row) for row in view.connection.execute(query).all()]


def pictures_by_id(view: View, image_ids: Iterable[int]) -> dict[int, StoredPicture]:
    found = (current_pictures(view, images.c.id.in_(batch)) for batch in batches(image_ids))
    return {stored.image_id: stored for batch in found for stored in batch}


def pictures_by_source(view: View, sources: Iterable[str]) -> dict[str, StoredPicture]:
    found = (current_pictures(view, images.c.source.in_(batch)) for batch in batches(sources))
    return {stored.source: stored for batch in found for stored in batch if stored.source}


def stamps_when_deleted(view: View, sources: Iterable[str]) -> dict[str, str]:
    query = sa.select(deleted_sources.c.source, deleted_sources.c.stamp).where(
        deleted_sources.c.collection_id == view.id
    )
    found = (
        view.connection.execute(query.where(deleted_sources.c.source.in_(batch)))
        for batch in batches(sources)
    )
    return {source: stamp for rows in found for source, stamp in rows}


def pictures_by_content(view: View, digests: Iterable[str]) -> list[StoredPicture]:
    """In order of id."""
    found = (current_pictures(view, pictures.c.sha256.in_(batch)) for batch in batches(digests))
    return sorted((stored for batch in found for stored in batch), key=lambda stored: stored.image_id)


def ids_by_filename(view: View, filenames: Iterable[str]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for batch in batches(filenames):
        query = sa.select(images.c.filename, images.c.id).where(view.visible, images.c.filename.in_(batch))
        for filename, image_id in view.connection.execute(query):
            found.setdefault(filename, []).append(image_id)
    return found


def _described(view: View, query: sa.Select[*tuple[Any, ...]], **parameters: Any) -> list[dict[str, Any]]:
    result = view.connection.execute(query, parameters)
    names = list(result.keys())
    return [_completed(dict(zip(names, row, strict=True))) for row in result.all()]


def _completed(row: dict[str, Any]) -> dict[str, Any]:
    row["tags"] = tags.from_json(row["tags"]) if row["tags"] else []
    row["objects"] = sorted(row["objects"] or ())
    return row

"""Recording new pictures: as new images, as new versions of known ones, or not at all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import sqlalchemy as sa

from deeptag.core.arrays import Vectors
from deeptag.core.errors import Conflict, Unavailable
from deeptag.core.images import ImageChange, Picture
from deeptag.core.ingestion import ImageDetails, KnownSources, OfferedFile, Outcome
from deeptag.core.keywords import Keywords
from deeptag.core.sources import UPLOAD_SCHEME
from deeptag.storage import image_edits, images, keywords, tables, tags, vectors
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.images import StoredPicture
from deeptag.storage.keywords import Reading
from deeptag.storage.statements import insert_all, new_ids, now

_ID_BY = {
    column: sa.select(tables.images.c.id).where(
        tables.images.c.collection_id == sa.bindparam("collection"),
        tables.images.c[column] == sa.bindparam("value"),
    )
    for column in ("external_id", "source")
}


@dataclass(frozen=True)
class Arrival:
    """A picture whose bytes are already in the blob store."""

    filename: str
    details: ImageDetails
    picture: Picture
    preview: str | None = None
    original_stored: bool = False
    vectors: Mapping[int, Vectors] = field(default_factory=dict)
    """By space id; empty for bytes that were recognised, and so not embedded again."""
    keywords: Keywords | None = None
    """Those in the file itself."""
    sidecar_stamp: str | None = None


@dataclass(frozen=True)
class Recorded:
    image_id: int
    version: int
    outcome: Outcome
    warnings: Sequence[str] = ()


def known(view: View, details: ImageDetails) -> StoredPicture | None:
    """The image that a file with these details stands for. The museum's id counts before the source."""
    for column, value in (("external_id", details.external_id), ("source", details.source)):
        if value is None:
            continue
        # Not through the view's condition: an image that the caller may not see holds its identifiers too.
        image_id = view.connection.scalar(_ID_BY[column], {"collection": view.id, "value": value})
        if image_id is None:
            continue
        stored = images.pictures_by_id(view, [image_id]).get(image_id)
        if stored is None or (column == "source" and details.external_id is not None):
            raise Conflict(f"another image already has that {column}")
        return stored
    return None


def recognise(edit: Edit, files: Sequence[OfferedFile]) -> KnownSources:
    """Those that were uploaded before and have not changed since."""
    stored = images.pictures_by_source(edit, (UPLOAD_SCHEME + file.source for file in files))
    unchanged = [
        (file, picture.image_id)
        for file in files
        if (picture := stored.get(UPLOAD_SCHEME + file.source)) and picture.stamp == file.stamp
    ]
    tags.offer(edit, [(image_id, tag) for file, image_id in unchanged for tag in file.tags])
    sidecars = [Reading(image_id, sidecars=file.keywords) for file, image_id in unchanged if file.keywords]
    keywords.record(edit, sidecars)
    stamps = images.stamps_when_deleted(edit, {UPLOAD_SCHEME + file.source for file in files} - stored.keys())
    deleted = [file.source for file in files if stamps.get(UPLOAD_SCHEME + file.source) == file.stamp]
    return KnownSources(unchanged={file.source: image_id for file, image_id in unchanged}, deleted=deleted)


def record(
    edit: Edit, arrivals: Sequence[Arrival], precisions: Mapping[int, str | None], job_id: int | None = None
) -> list[Recorded]:
    """`precisions` names the spaces to store vectors in. No two arrivals may stand for one image."""
    earlier = [known(edit, arrival.details) for arrival in arrivals]
    for arrival, stored in zip(arrivals, earlier, strict=True):
        if not arrival.vectors and (stored is None or stored.sha256 != arrival.picture.sha256):
            raise Unavailable(
                f"{arrival.filename}: its image was changed or deleted meanwhile; send it again"
            )
    fresh = [arrival for arrival, stored in zip(arrivals, earlier, strict=True) if stored is None]
    fresh_ids = iter(_insert_images(edit, fresh))
    recorded = [
        Recorded(next(fresh_ids), 1, "added") if stored is None else _revisit(edit, stored, arrival)
        for arrival, stored in zip(arrivals, earlier, strict=True)
    ]
    new = [
        (made, arrival)
        for made, arrival in zip(recorded, arrivals, strict=True)
        if made.outcome != "unchanged"
    ]
    picture_rows = [
        vars(arrival.picture)
        | {"image_id": made.image_id, "version": made.version, "job_id": job_id}
        | {"preview": arrival.preview, "original_stored": arrival.original_stored}
        for made, arrival in new
    ]
    insert_all(edit.connection, tables.pictures, picture_rows)
    for space_id, precision in precisions.items():
        pictures = [(made.image_id, made.version) for made, _ in new]
        vectors.add(edit, space_id, pictures, [arrival.vectors[space_id] for _, arrival in new], precision)
    tags.give(edit, [(made.image_id, tag) for made, arrival in new for tag in arrival.details.tags])
    readings = [
        Reading(made.image_id, arrival.keywords, arrival.details.keywords, arrival.sidecar_stamp)
        for made, arrival in zip(recorded, arrivals, strict=True)
    ]
    keywords.record(edit, [reading for reading in readings if reading.embedded])
    return [replace(made, warnings=reading.faults) for made, reading in zip(recorded, readings, strict=True)]


def _insert_images(edit: Edit, arrivals: Sequence[Arrival]) -> Sequence[int]:
    ids = new_ids(edit.connection, tables.images, len(arrivals))
    common = {"collection_id": edit.id, "version": 1, "restricted": False, "created_at": now()}
    details = {image_id: arrival.details for image_id, arrival in zip(ids, arrivals, strict=True)}
    rows = [
        common
        | {"id": image_id, "filename": arrival.filename, "metadata": arrival.details.metadata}
        | {
            "external_id": arrival.details.external_id,
            "source": arrival.details.source,
            "stamp": arrival.details.stamp,
        }
        for image_id, arrival in zip(ids, arrivals, strict=True)
    ]
    insert_all(edit.connection, tables.images, rows)
    image_edits.index_metadata(
        edit, {image_id: given.metadata for image_id, given in details.items() if given.metadata}
    )
    image_edits.link_objects(
        edit, {image_id: given.objects for image_id, given in details.items() if given.objects}
    )
    return ids


def _revisit(edit: Edit, stored: StoredPicture, arrival: Arrival) -> Recorded:
    details = arrival.details
    this = tables.images.update().where(tables.images.c.id == stored.image_id)
    if details.stamp != stored.stamp and details.source == stored.source:
        edit.connection.execute(this.values(stamp=details.stamp))
    if arrival.picture.sha256 == stored.sha256:
        if arrival.original_stored and not stored.original_stored:
            current = (tables.pictures.c.image_id == stored.image_id) & (
                tables.pictures.c.version == stored.version
            )
            edit.connection.execute(tables.pictures.update().where(current).values(original_stored=True))
        return Recorded(stored.image_id, stored.version, "unchanged")
    objects = images.get(edit, stored.image_id).objects + details.objects
    image_edits.update(
        edit, stored.image_id, ImageChange.model_construct(metadata=details.metadata, objects=objects)
    )
    edit.connection.execute(this.values(version=stored.version + 1, filename=arrival.filename))
    edit.connection.execute(tables.vectors.delete().where(tables.vectors.c.image_id == stored.image_id))
    return Recorded(stored.image_id, stored.version + 1, "replaced")

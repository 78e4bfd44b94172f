"""Changing and deleting stored images."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import sqlalchemy as sa

from deeptag.core.errors import Forbidden, InvalidInput
from deeptag.core.images import Image, ImageChange
from deeptag.core.metadata import as_number, as_text, check_metadata, flatten
from deeptag.storage import images, placements, tables, tags, tallies
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.statements import among, insert_all
from deeptag.storage.tables import image_objects, metadata_values


class Description(NamedTuple):
    external_id: str | None
    metadata: dict[str, Any]
    objects: list[str]


def update(edit: Edit, image_id: int, change: ImageChange) -> Image:
    image = images.get(edit, image_id)
    this = tables.images.update().where(tables.images.c.id == image_id)
    tags.change(edit, image_id, change.tags, change.add_tags, change.remove_tags)
    if change.metadata is not None:
        merged = merged_metadata(image, change.metadata)
        edit.connection.execute(this.values(metadata=merged))
        edit.connection.execute(metadata_values.delete().where(metadata_values.c.image_id == image_id))
        index_metadata(edit, {image_id: merged})
    if change.objects is not None:
        edit.connection.execute(image_objects.delete().where(image_objects.c.image_id == image_id))
        link_objects(edit, {image_id: change.objects})
    if change.restricted is not None:
        if not edit.scope.sees_restricted:
            raise Forbidden("only a key that sees restricted images may restrict one")
        edit.connection.execute(this.values(restricted=change.restricted))
        edit.note("restricted", [image_id] if change.restricted and not image.restricted else [])
    edit.note("edited", [image_id])
    return images.get(edit, image_id)


def describe_all(edit: Edit, described: Mapping[int, Description], before: Mapping[int, Image]) -> None:
    """For many images that the caller has just read through the same edit. Only what differs is indexed again."""
    if not described:
        return
    rows = [
        {"image": key, "external_id": new.external_id, "metadata": new.metadata}
        for key, new in described.items()
    ]
    edit.connection.execute(tables.images.update().where(tables.images.c.id == sa.bindparam("image")), rows)
    additions = {key: _added_to(before[key].metadata, new.metadata) for key, new in described.items()}
    rewritten = {key: described[key].metadata for key, added in additions.items() if added is None}
    relinked = {key: new.objects for key, new in described.items() if new.objects != before[key].objects}
    for table, image_ids in ((metadata_values, rewritten), (image_objects, relinked)):
        if image_ids:
            edit.connection.execute(table.delete().where(among(table.c.image_id, image_ids)))
    index_metadata(edit, {key: added for key, added in additions.items() if added} | rewritten)
    link_objects(edit, relinked)
    edit.note("edited", described)


def _added_to(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any] | None:
    """None if more has changed than that. By `repr`, since 1 equals True."""
    kept = all(key in new and repr(new[key]) == repr(value) for key, value in old.items())
    return {key: value for key, value in new.items() if key not in old} if kept else None


def holders_of(view: View, external_ids: Collection[str]) -> dict[str, int]:
    """An image that the caller may not see holds its external id too."""
    own = tables.images.c
    query = sa.select(own.external_id, own.id).where(
        own.collection_id == view.id, own.external_id.in_(external_ids)
    )
    return dict(view.connection.execute(query).all())


def delete(edit: Edit, image_id: int) -> None:
    picture = images.picture(edit, image_id)
    if picture.source and picture.stamp:
        placements.remember_deleted(edit, {picture.source: picture.stamp})
    tallies.forget(edit, image_id)
    removal = tables.images.delete().where(tables.images.c.id == image_id)
    if edit.connection.scalar(removal.returning(tables.images.c.restricted)):
        edit.note("deleted-restricted", [image_id])
    edit.note("deleted", [image_id])


def purge_earlier_originals(edit: Edit, image_id: int) -> None:
    """Their previews stay, for the runs and decisions that point at them."""
    earlier = tables.pictures.c.version < images.picture(edit, image_id).version
    purge = tables.pictures.update().where(tables.pictures.c.image_id == image_id, earlier)
    edit.connection.execute(purge.values(original_stored=False))
    edit.note("edited", [image_id])


def index_metadata(edit: Edit, metadata: Mapping[int, dict[str, Any]]) -> None:
    rows = [
        {"image_id": image_id, "key": key, "text": as_text(value), "number": as_number(value)}
        for image_id, document in metadata.items()
        for key, value in flatten(document)
    ]
    insert_all(edit.connection, metadata_values, rows)


def link_objects(edit: Edit, objects: Mapping[int, Iterable[str]]) -> None:
    rows = [
        {"image_id": image_id, "name": name} for image_id, names in objects.items() for name in set(names)
    ]
    insert_all(edit.connection, image_objects, rows)


def merged_metadata(image: Image, patch: dict[str, Any]) -> dict[str, Any]:
    merged = {
        key: value for key, value in (image.metadata | patch).items() if key not in patch or value is not None
    }
    try:
        return check_metadata(merged)
    except ValueError as error:
        raise InvalidInput(f"{image.filename}: {error}") from None

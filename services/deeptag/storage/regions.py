"""Boxes on images. One stays with the picture that it was drawn on."""

from collections.abc import Sequence

import sqlalchemy as sa

from deeptag.core import limits
from deeptag.core.box import Box
from deeptag.core.errors import InvalidInput, NotFound, TooLarge
from deeptag.core.regions import NewRegion, Region
from deeptag.core.tags import Tag
from deeptag.storage import images, tables, tags
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.images import StoredPicture
from deeptag.storage.statements import insert_all, new_ids, now
from deeptag.storage.tables.workbench import region_tags, regions

_WITH_IMAGE = regions.join(tables.images)


def current(view: View, *conditions: sa.ColumnElement[bool]) -> list[Region]:
    """Those on the present pictures of the images that meet the conditions, in order of id."""
    return _found(view, regions.c.version == tables.images.c.version, *conditions)


def of_picture(view: View, image_id: int, version: int | None = None) -> list[Region]:
    picture = images.picture(view, image_id, version)
    return _found(view, regions.c.image_id == image_id, regions.c.version == picture.version)


def get(view: View, image_id: int, region_id: int) -> Region:
    found = _found(view, regions.c.image_id == image_id, regions.c.id == region_id)
    if not found:
        raise NotFound(f"image {image_id} of '{view.name}' has no region {region_id}")
    return found[0]


def add(edit: Edit, image_id: int, new: NewRegion) -> Region:
    """Drawing the very same box again adds its tags to the first, so that a repeated import makes no second."""
    picture = images.picture(edit, image_id)
    _check(new.box, picture)
    on_picture = (regions.c.image_id == image_id) & (regions.c.version == picture.version)
    same_box = [regions.c[side] == length for side, length in vars(new.box).items()]
    region_id: int | None = edit.connection.scalar(sa.select(regions.c.id).where(on_picture, *same_box))
    if region_id is None:
        drawn = edit.connection.execute(sa.select(sa.func.count()).where(on_picture)).scalar_one()
        if drawn >= limits.REGIONS_PER_IMAGE:
            raise TooLarge(f"{picture.filename}: a picture holds at most {limits.REGIONS_PER_IMAGE:,} boxes")
        region_id = new_ids(edit.connection, regions)[0]
        row = {"id": region_id, "image_id": image_id, "version": picture.version, **vars(new.box)}
        edit.connection.execute(regions.insert(), row | {"by": edit.scope.holder, "at": now()})
    return _tagged(edit, image_id, region_id, new)


def replace(edit: Edit, image_id: int, region_id: int, new: NewRegion) -> Region:
    _check(new.box, images.picture(edit, image_id, get(edit, image_id, region_id).version))
    this = regions.update().where(regions.c.id == region_id)
    edit.connection.execute(this.values(**vars(new.box), by=edit.scope.holder, at=now()))
    edit.connection.execute(region_tags.delete().where(region_tags.c.region_id == region_id))
    return _tagged(edit, image_id, region_id, new)


def delete(edit: Edit, image_id: int, region_id: int) -> None:
    get(edit, image_id, region_id)
    edit.connection.execute(regions.delete().where(regions.c.id == region_id))
    edit.note("edited", [image_id])


def _tagged(edit: Edit, image_id: int, region_id: int, new: NewRegion) -> Region:
    present = edit.connection.scalars(
        sa.select(region_tags.c.tag_id).where(region_tags.c.region_id == region_id)
    ).all()
    lacking = {tags.defined(edit, spec) for spec in new.tags}.difference(present)
    insert_all(edit.connection, region_tags, [{"region_id": region_id, "tag_id": tag} for tag in lacking])
    edit.note("edited", [image_id])
    return get(edit, image_id, region_id)


def _check(box: Box, picture: StoredPicture) -> None:
    if not (picture.width and picture.height):
        raise InvalidInput(f"{picture.filename} was loaded as a vector and has no picture to draw on")
    if not box.fits(picture.width, picture.height):
        raise InvalidInput(
            f"{picture.filename}: the box is empty or not inside the image of {picture.width} x {picture.height} pixels"
        )


def _found(view: View, *conditions: sa.ColumnElement[bool]) -> list[Region]:
    wanted: Sequence[sa.ColumnElement[bool]] = (view.visible, *conditions)
    given = sa.select(region_tags.c.region_id, tables.tags).select_from(
        _WITH_IMAGE.join(region_tags).join(tables.tags, tables.tags.c.id == region_tags.c.tag_id)
    )
    tags_of: dict[int, list[Tag]] = {}
    for row in view.connection.execute(given.where(*wanted).order_by(tables.tags.c.folded_path)):
        tags_of.setdefault(row.region_id, []).append(Tag(**tags.fields_of(row)))
    rows = view.connection.execute(
        sa.select(regions).select_from(_WITH_IMAGE).where(*wanted).order_by(regions.c.id)
    )
    return [
        Region(**row._mapping, box=Box(row.x, row.y, row.width, row.height), tags=tags_of.get(row.id, []))
        for row in rows
    ]

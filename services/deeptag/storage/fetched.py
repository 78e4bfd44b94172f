"""What the catalogue remembers about where fetched images came from."""

import sqlalchemy as sa

from deeptag.storage.catalogue import Edit, View
from deeptag.storage.tables import images


def readdress(edit: Edit, image_id: int, source: str, stamp: str) -> None:
    """For an image that was found by its external id. One that came from a file keeps that source."""
    other = images.alias()
    taken = sa.exists().where(other.c.collection_id == edit.id, other.c.source == source)
    fetched = images.c.source.is_(None) | images.c.source.startswith("http")
    change = images.update().where(edit.visible, images.c.id == image_id, fetched, ~taken)
    if edit.connection.execute(change.values(source=source, stamp=stamp)).rowcount:
        edit.note("edited", [image_id])


def sources_by_stamp(view: View, prefix: str) -> dict[str, str]:
    query = sa.select(images.c.stamp, images.c.source).where(view.visible, images.c.stamp.startswith(prefix))
    return dict(view.connection.execute(query).all())

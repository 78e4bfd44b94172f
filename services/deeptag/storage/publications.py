"""Selections that anyone with their link may see. Their images are fixed; tags and restrictions act at once."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import sqlalchemy as sa

from deeptag.core.connections import PUBLISHED_IMAGES, Presentation
from deeptag.core.errors import InvalidInput, NotFound, TooLarge
from deeptag.core.scope import Scope
from deeptag.storage import images, standing, tables
from deeptag.storage.catalogue import Catalogue, Edit, View
from deeptag.storage.standing import Row
from deeptag.storage.statements import among, insert_all
from deeptag.storage.tables.connections import publications, published_images

PUBLIC = Scope(holder="the public", role="read")


def add(edit: Edit, presentation: Presentation, image_ids: Sequence[int]) -> Row:
    """An image that is restricted now is left out for good, so that lifting its restriction publishes nothing."""
    showable = sa.select(tables.images.c.id).select_from(images.CURRENT)
    showable = showable.where(
        edit.visible,
        among(tables.images.c.id, image_ids),
        ~tables.images.c.restricted,
        tables.pictures.c.preview.is_not(None),
    )
    allowed = set(edit.connection.scalars(showable))
    shown = [image_id for image_id in dict.fromkeys(image_ids) if image_id in allowed]
    if not shown:
        raise InvalidInput("the selection holds no image that has a picture and is not restricted")
    if len(shown) > PUBLISHED_IMAGES:
        raise TooLarge(
            f"a publication holds at most {PUBLISHED_IMAGES:,} images, and this has {len(shown):,}"
        )
    fields = presentation.model_dump(include=set(Presentation.model_fields))
    row = standing.add(edit, publications, token=secrets.token_urlsafe(24), presentation=fields)
    rows = [
        {"publication_id": row.id, "image_id": image, "position": place} for place, image in enumerate(shown)
    ]
    insert_all(edit.connection, published_images, rows)
    return row


def holds(publication_id: int) -> sa.ColumnElement[bool]:
    """A condition on `images`."""
    members = sa.select(published_images.c.image_id).where(
        published_images.c.publication_id == publication_id
    )
    return tables.images.c.id.in_(members) & ~tables.images.c.restricted


def shown(view: View, publication_id: int, only: int | None = None) -> Sequence[int]:
    query = sa.select(tables.images.c.id).join(published_images).order_by(published_images.c.position)
    query = query.where(
        published_images.c.publication_id == publication_id, view.visible, ~tables.images.c.restricted
    )
    return view.connection.scalars(query if only is None else query.where(tables.images.c.id == only)).all()


@contextmanager
def opened(catalogue: Catalogue, token: str) -> Iterator[tuple[View, int, Presentation]]:
    with catalogue.database.read() as connection:
        row = connection.execute(standing.active(publications).where(publications.c.token == token)).first()
    if row is None:
        raise NotFound("nothing is published at this address")
    with catalogue.view(PUBLIC, row.collection_id) as view:
        yield view, row.id, Presentation.model_validate(row.presentation)

"""Which pictures the duplicate sweep, or a person, has tied together."""

from collections.abc import Collection, Iterator

import sqlalchemy as sa

from deeptag.core.duplicates import METHOD
from deeptag.storage.catalogue import View
from deeptag.storage.images import CURRENT
from deeptag.storage.tables import decisions, images, matches, pictures, swept


def swept_against(collection_id: int) -> sa.Exists:
    """The condition on `images` for having been compared with that collection, by the present method."""
    return sa.exists().where(
        swept.c.image_id == images.c.id,
        swept.c.against_id == collection_id,
        swept.c.version == images.c.version,
        swept.c.method == METHOD,
    )


def all_swept(view: View, image_ids: Collection[int]) -> bool:
    waiting = sa.select(images.c.id).select_from(CURRENT)
    waiting = waiting.where(view.visible, pictures.c.sha256.is_not(None), ~swept_against(view.id))
    return set(view.connection.scalars(waiting)).isdisjoint(image_ids)


def linked_contents(view: View) -> Iterator[tuple[str, str]]:
    """Pairs of SHA-256. A pair that was declared no duplicate stays, since its pixels still match."""

    def held(column: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
        return sa.select(1).select_from(CURRENT).where(view.visible, pictures.c.sha256 == column).exists()

    matched = sa.select(matches.c.sha256_a, matches.c.sha256_b)
    yield from view.connection.execute(matched.where(held(matches.c.sha256_a), held(matches.c.sha256_b)))
    here = (decisions.c.collection_a == view.id) & (decisions.c.collection_b == view.id)
    decided = view.connection.execute(decisions.select().where(here).order_by(decisions.c.id))
    latest = {
        (min(row.sha256_a, row.sha256_b), max(row.sha256_a, row.sha256_b)): row.verdict for row in decided
    }
    yield from (pair for pair, verdict in latest.items() if verdict == "same")

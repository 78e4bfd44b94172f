"""The change feed: what became of each image since a cursor."""

import hashlib
from dataclasses import astuple, dataclass, replace

import sqlalchemy as sa

from deeptag.core.connections import Change, Changes
from deeptag.core.errors import Conflict
from deeptag.storage import images, tables
from deeptag.storage.catalogue import View
from deeptag.storage.standing import DEPLOYMENT
from deeptag.storage.statements import cursor_numbers
from deeptag.storage.tables import changes

_PAST_EVERY_IMAGE = 2**53


@dataclass(frozen=True)
class _Place:
    history: int
    """Stands for the deployment, the collection and the right to see restricted images."""
    number: int
    image_id: int
    began: int
    """The last change before this reader's first page."""
    newest: int
    """The highest id that this reader was shown. Ids ascend, so it has seen no image above."""


def since(view: View, cursor: str | None, limit: int) -> Changes:
    place = _place(view, cursor)
    rows = _stock(view, place, limit + 1)
    rows += _logged(view, place, limit + 1 - len(rows))
    changed = list(dict.fromkeys(image_id for _, image_id in rows[:limit]))
    present = images.by_ids(view, changed)
    number, image_id = rows[limit - 1] if len(rows) > limit else (view.last_change, _PAST_EVERY_IMAGE)
    reached = replace(place, number=number, image_id=image_id, newest=max([place.newest, *present]))
    resume = "-".join(map(str, astuple(reached)))
    items = [
        Change(
            kind="updated" if image_id in present else "deleted",
            image_id=image_id,
            image=present.get(image_id),
        )
        for image_id in changed
    ]
    return Changes(items=items, next_cursor=resume if len(rows) > limit else None, resume_cursor=resume)


def _stock(view: View, place: _Place, count: int) -> list[tuple[int, int]]:
    """As change 0, a new reader gets each image once, however often it was changed before."""
    query = sa.select(tables.images.c.id).where(view.visible, tables.images.c.id > place.image_id)
    found = (
        view.connection.scalars(query.order_by(tables.images.c.id).limit(count)) if not place.number else ()
    )
    return [(0, image_id) for image_id in found]


def _logged(view: View, place: _Place, count: int) -> list[tuple[int, int]]:
    order = (changes.c.number, changes.c.image_id)
    visible = sa.exists().where(tables.images.c.id == changes.c.image_id, view.visible)
    updated = (changes.c.number > place.began) & (changes.c.kind != "fingerprinted") & visible
    query = (
        sa.select(*order)
        .distinct()
        .where(
            changes.c.collection_id == view.id,
            sa.tuple_(*order) > (place.number, place.image_id),
            updated | (_gone(view, place) & ~visible),
        )
    )
    return [
        (number, image_id)
        for number, image_id in view.connection.execute(query.order_by(*order).limit(count))
    ]


def _gone(view: View, place: _Place) -> sa.ColumnElement[bool]:
    """A reader who may not see restricted images hears once that one went, and only if it may have seen it."""
    if view.scope.sees_restricted:
        return changes.c.kind == "deleted"
    sibling = changes.alias()
    went_earlier = sa.exists().where(
        *(sibling.c[name] == changes.c[name] for name in ("collection_id", "number", "image_id")),
        sibling.c.kind == "deleted-restricted",
    )
    may_have_seen = (changes.c.number > place.began) & (changes.c.image_id <= place.newest)
    return changes.c.kind.in_(["deleted", "restricted"]) & may_have_seen & ~went_earlier


def _place(view: View, cursor: str | None) -> _Place:
    facts = f"{view.connection.scalar(sa.select(DEPLOYMENT))} {view.id} {view.scope.sees_restricted}"
    history = int.from_bytes(hashlib.sha256(facts.encode()).digest()[:5])
    if not cursor:
        return _Place(history, 0, 0, view.last_change, 0)
    place = _Place(*cursor_numbers(cursor, 5))
    if place.history != history or place.number > view.last_change:
        raise Conflict(
            "cursor: it belongs to another collection, to a key with other rights, or to the time before a backup "
            "was restored; read the feed from its start, and drop the images that it does not list"
        )
    return place

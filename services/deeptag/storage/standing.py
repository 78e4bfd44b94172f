"""Publications, webhooks and rescans act long after their request, so each rests on someone's standing rights.

One pauses when a key of that holder is revoked, since the key may have been stolen; and in a restored backup,
which may be a trial beside the live service. Whoever resumes it lends it their own rights.
"""

import secrets
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from deeptag.core.errors import NotFound, TooLarge
from deeptag.core.fields import Item, Page
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.statements import cursor_numbers, new_ids, now, page_of
from deeptag.storage.tables import api_keys, identity

Row = sa.Row[*tuple[Any, ...]]

# A backup leaves this token behind.
DEPLOYMENT = sa.func.coalesce(sa.select(sa.func.min(identity.c.token)).scalar_subquery(), "")


def paused(table: sa.Table) -> sa.ColumnElement[str | None]:
    revoked = sa.exists().where(api_keys.c.holder == table.c.by, api_keys.c.revoked_at >= table.c.since)
    return sa.case(
        (table.c.deployment != DEPLOYMENT, "it came with a restored backup"),
        (revoked, "a key of whoever set it up was revoked"),
        else_=table.c.stopped,
    )


def described(table: sa.Table) -> sa.Select[*tuple[Any, ...]]:
    return sa.select(table, paused(table).label("paused"))


def active(table: sa.Table) -> sa.Select[*tuple[Any, ...]]:
    """In all collections."""
    return described(table).where(paused(table).is_(None))


def add(edit: Edit, table: sa.Table, most: int | None = None, **values: Any) -> Row:
    count = sa.select(sa.func.count()).where(table.c.collection_id == edit.id)
    if most and edit.connection.execute(count).scalar_one() >= most:
        raise TooLarge(f"a collection has at most {most} {table.name}")
    row_id = new_ids(edit.connection, table)[0]
    edit.connection.execute(
        table.insert(), {"id": row_id, "collection_id": edit.id, **values, **_rights(edit)}
    )
    return get(edit, table, row_id)


def get(view: View, table: sa.Table, row_id: int) -> Row:
    row = view.connection.execute(described(table).where(_this(view, table, row_id))).first()
    if row is None:
        raise NotFound(f"'{view.name}' has no {table.name.removesuffix('s')} {row_id}")
    return row


def page(
    view: View, table: sa.Table, cursor: str | None, limit: int, record: Callable[[Row], Item]
) -> Page[Item]:
    query = described(table).where(
        table.c.collection_id == view.id, table.c.id > cursor_numbers(cursor or "0")[0]
    )
    rows = page_of(
        list(view.connection.execute(query.order_by(table.c.id).limit(limit + 1))), limit, lambda row: row.id
    )
    return Page(items=list(map(record, rows.items)), next_cursor=rows.next_cursor)


def resume(edit: Edit, table: sa.Table, row_id: int, **values: Any) -> Row:
    """`values` are set too, if it was paused. One that is active stays as it is."""
    if get(edit, table, row_id).paused:
        edit.connection.execute(
            table.update().where(_this(edit, table, row_id)).values(_rights(edit) | values)
        )
    return get(edit, table, row_id)


def delete(edit: Edit, table: sa.Table, row_id: int) -> None:
    get(edit, table, row_id)
    edit.connection.execute(table.delete().where(_this(edit, table, row_id)))


def _this(view: View, table: sa.Table, row_id: int) -> sa.ColumnElement[bool]:
    return (table.c.collection_id == view.id) & (table.c.id == row_id)


def _rights(edit: Edit) -> dict[str, Any]:
    token = edit.connection.scalar(sa.select(DEPLOYMENT))
    if not token:
        # A backup that is served as it lies has none yet.
        edit.connection.execute(identity.insert().values(token=(token := secrets.token_hex(16))))
    scope = edit.scope.model_dump(mode="json")
    return {"scope": scope, "by": edit.scope.holder, "since": now(), "deployment": token, "stopped": None}

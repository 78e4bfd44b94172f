"""The audit log. An entry commits with the change that it records."""

import secrets
import time
from collections.abc import Iterable

import sqlalchemy as sa

from deeptag.core import tracing
from deeptag.core.access import AuditEntry
from deeptag.core.fields import Page
from deeptag.core.scope import Scope
from deeptag.storage.statements import now, page_of
from deeptag.storage.tables import audit


def record(
    connection: sa.Connection,
    scope: Scope,
    collection: str | None = None,
    images: Iterable[int] = (),
    about: str = "",
) -> None:
    """`about` adds what the request's path does not tell."""
    trace = tracing.current.get()
    if trace and trace.action:
        # In order of time without a counter, so that a restored log merges with the present one.
        entry = {"id": f"{time.time_ns():016x}{secrets.token_hex(4)}", "at": now(), "holder": scope.holder}
        entry |= {"request_id": trace.request_id, "action": f"{trace.action} {about}".rstrip()}
        connection.execute(audit.insert(), entry | {"collection": collection, "images": sorted(set(images))})


def page(connection: sa.Connection, scope: Scope, cursor: str | None, limit: int) -> Page[AuditEntry]:
    """Newest first."""
    scope.require_whole_service()
    query = audit.select().order_by(audit.c.id.desc()).limit(limit + 1)
    rows = connection.execute(query.where(audit.c.id < cursor) if cursor else query)
    return page_of([AuditEntry(**row._mapping) for row in rows], limit, lambda entry: entry.id)

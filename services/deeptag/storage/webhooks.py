"""Webhooks, and the messages that wait for them. Edits of a collection take turns, so each is queued once."""

import base64
import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from deeptag.core.connections import WEBHOOKS_PER_COLLECTION, Delivery, NewWebhook
from deeptag.core.duplicates import Pair
from deeptag.core.fields import Page
from deeptag.core.scope import Scope
from deeptag.storage import standing
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.standing import Row
from deeptag.storage.statements import batches, cursor_numbers, insert_all, new_ids, now, page_of
from deeptag.storage.tables import jobs
from deeptag.storage.tables.connections import deliveries, known_pairs, webhooks

SECRET_PREFIX = "whsec_"

_PAIRS_A_MESSAGE = 100
# A job is looked for only as long as its delivery is kept, or it would be told of twice.
_JOBS_FOR = timedelta(days=30)
_KEPT_FOR = _JOBS_FOR + timedelta(days=1)
_IMAGE = {"id", "filename", "external_id", "sha256"}


def listener(include_restricted: bool) -> Scope:
    """What the receiver may be told."""
    return Scope(holder="a webhook", role="read", sees_restricted=include_restricted)


def add(edit: Edit, request: NewWebhook, present: Sequence[Pair]) -> Row:
    secret = SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    row = standing.add(
        edit, webhooks, WEBHOOKS_PER_COLLECTION, secret=secret, checked_change=0, **vars(request)
    )
    _remember(edit, row.id, present)
    return row


def resume(edit: Edit, webhook_id: int, present: Sequence[Pair]) -> Row:
    """It tells of what happens from now on. A backup's waiting messages may have been sent since it was made."""
    if standing.get(edit, webhooks, webhook_id).paused:
        waiting = deliveries.update().where(
            deliveries.c.webhook_id == webhook_id, deliveries.c.status == "pending"
        )
        edit.connection.execute(
            waiting.values(status="failed", next_attempt_at=None, error="the webhook was paused")
        )
        _remember(edit, webhook_id, present)
    return standing.resume(edit, webhooks, webhook_id)


def queue(
    edit: Edit, webhook_id: int, event: str, data: Any, at: datetime | None = None, job_id: int | None = None
) -> Delivery:
    message = Delivery(
        id=new_ids(edit.connection, deliveries)[0],
        message_id=f"msg_{secrets.token_hex(16)}",
        event=event,
        status="pending",
        attempts=0,
        error=None,
        happened_at=at or now(),
        next_attempt_at=now(),
    )
    edit.connection.execute(
        deliveries.insert(), vars(message) | {"webhook_id": webhook_id, "job_id": job_id, "data": data}
    )
    return message


def untold_jobs(view: View, hook: Row) -> Sequence[Row]:
    """A job that was resumed finishes again, at another moment."""
    told = sa.exists().where(
        deliveries.c.webhook_id == hook.id,
        deliveries.c.job_id == jobs.c.id,
        deliveries.c.happened_at == jobs.c.finished_at,
    )
    query = sa.select(jobs.c.id, jobs.c.kind, jobs.c.status, jobs.c.done, jobs.c.total, jobs.c.finished_at)
    query = query.where(jobs.c.collection_id == view.id, jobs.c.parent_id.is_(None), ~told)
    recent = jobs.c.finished_at >= max(hook.since, now() - _JOBS_FOR)
    return view.connection.execute(query.where(recent).order_by(jobs.c.finished_at).limit(1000)).all()


def queue_jobs(edit: Edit, hook: Row) -> None:
    for job in untold_jobs(edit, hook):
        facts = {name: value for name, value in job._mapping.items() if name != "finished_at"}
        queue(edit, hook.id, "job.finished", {"job": facts}, job.finished_at, job.id)


def queue_pairs(edit: Edit, webhook_id: int, present: Sequence[Pair], as_of: int) -> None:
    fields: Any = {"relation": True, "score": True, "a": _IMAGE, "b": _IMAGE}
    undecided = (pair for pair in _remember(edit, webhook_id, present) if pair.decision is None)
    for batch in batches(undecided, _PAIRS_A_MESSAGE):
        queue(
            edit,
            webhook_id,
            "duplicates.found",
            {"pairs": [pair.model_dump(include=fields) for pair in batch]},
        )
    edit.connection.execute(webhooks.update().where(webhooks.c.id == webhook_id).values(checked_change=as_of))


def deliveries_of(view: View, webhook_id: int, cursor: str | None, limit: int) -> Page[Delivery]:
    """Newest first."""
    standing.get(view, webhooks, webhook_id)
    query = sa.select(*(deliveries.c[name] for name in Delivery.model_fields))
    query = (
        query.where(deliveries.c.webhook_id == webhook_id).order_by(deliveries.c.id.desc()).limit(limit + 1)
    )
    rows = view.connection.execute(
        query.where(deliveries.c.id < cursor_numbers(cursor)[0]) if cursor else query
    )
    return page_of([Delivery(**row._mapping) for row in rows], limit, lambda delivery: delivery.id)


def forget_old(connection: sa.Connection) -> None:
    old = deliveries.c.happened_at < now() - _KEPT_FOR
    connection.execute(deliveries.delete().where(old, deliveries.c.status != "pending"))


def _remember(edit: Edit, webhook_id: int, pairs: Sequence[Pair]) -> list[Pair]:
    """Returns those that are new to it."""
    query = sa.select(known_pairs.c.image_a, known_pairs.c.image_b).where(
        known_pairs.c.webhook_id == webhook_id
    )
    known = {(a, b) for a, b in edit.connection.execute(query)}
    fresh = [pair for pair in pairs if (pair.a.id, pair.b.id) not in known]
    rows = [{"webhook_id": webhook_id, "image_a": pair.a.id, "image_b": pair.b.id} for pair in fresh]
    insert_all(edit.connection, known_pairs, rows)
    return fresh

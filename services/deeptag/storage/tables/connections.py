"""Publications, webhooks and schedules."""

from typing import Any

from sqlalchemy import JSON, BigInteger, Boolean, Column, Index, Integer, Table, Text

from deeptag.storage.tables.columns import Key, Moment, numbered, own_id, owner, required, schema


def _standing() -> list[Column[Any]]:
    """See `storage.standing`."""
    return [
        own_id(),
        owner("collection_id", "collections", index=True),
        required("scope", JSON),
        required("by", Text),
        required("since", Moment),
        required("deployment", Text),
        Column("stopped", Text),
    ]


publications = numbered(
    Table(
        "publications",
        schema,
        *_standing(),
        Column("token", Text, nullable=False, unique=True),
        required("presentation", JSON),
    )
)

published_images = Table(
    "published_images",
    schema,
    owner("publication_id", "publications", primary_key=True),
    owner("image_id", "images", primary_key=True, index=True),
    required("position", Integer),
    sqlite_with_rowid=False,
)

webhooks = numbered(
    Table(
        "webhooks",
        schema,
        *_standing(),
        required("url", Text),
        required("events", JSON),
        required("include_restricted", Boolean),
        required("secret", Text),
        required("checked_change", BigInteger),
    )
)

deliveries = numbered(
    Table(
        "deliveries",
        schema,
        own_id(),
        owner("webhook_id", "webhooks"),
        required("message_id", Text),
        required("event", Text),
        Column("job_id", Key),
        Column("happened_at", Moment, nullable=False, index=True),
        required("status", Text),
        required("attempts", Integer),
        Column("next_attempt_at", Moment, index=True),
        Column("error", Text),
        required("data", JSON),
        Index(None, "webhook_id", "job_id", "happened_at"),
    )
)

# The duplicates that a webhook was told of, or that were there before it.
known_pairs = Table(
    "known_pairs",
    schema,
    owner("webhook_id", "webhooks", primary_key=True),
    Column("image_a", Key, primary_key=True),
    Column("image_b", Key, primary_key=True),
    sqlite_with_rowid=False,
)

rescans = numbered(
    Table(
        "rescans",
        schema,
        *_standing(),
        required("every_seconds", Integer),
        Column("next_at", Moment, nullable=False, index=True),
        Column("job_id", Key),
        required("request", JSON),
    )
)

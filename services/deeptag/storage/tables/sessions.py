"""Browsers that have signed in."""

from sqlalchemy import Column, Table, Text

from deeptag.storage.tables.columns import Moment, required, schema

sessions = Table(
    "sessions",
    schema,
    Column("digest", Text, primary_key=True),
    Column("key_digest", Text, nullable=False, index=True),
    required("expires_at", Moment),
)

"""Backbones that users added or trained."""

from sqlalchemy import Column, ForeignKey, Integer, Table, Text

from deeptag.storage.tables.columns import Key, Moment, required, schema

own_models = Table(
    "own_models",
    schema,
    Column("name", Text, primary_key=True),
    # Null for one that an administrator imported, which every collection may use.
    Column("collection_id", Key, ForeignKey("collections.id", ondelete="CASCADE"), index=True),
    Column("sha256", Text, nullable=False, info={"blob": "models"}),
    required("dimension", Integer),
    required("input_size", Integer),
    required("resampling", Text),
    Column("pretraining", Text),
    required("source", Text),
    required("created_at", Moment),
)

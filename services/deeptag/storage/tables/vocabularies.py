"""Thesauri, renamed tags, and the keywords that files brought with them."""

import sqlalchemy as sa
from sqlalchemy import JSON, BigInteger, Column, Index, Integer, Table, Text

from deeptag.storage.tables.columns import Moment, PlainText, numbered, own_id, owner, required, schema

# As last read, so that a changed sidecar is merged with the master's keywords without opening the master.
file_keywords = Table(
    "file_keywords",
    schema,
    owner("image_id", "images", primary_key=True),
    Column("embedded", JSON(none_as_null=True)),
    Column("sidecars", JSON(none_as_null=True)),
    Column("sidecar_stamp", Text),
)

vocabularies = numbered(
    Table(
        "vocabularies",
        schema,
        own_id(),
        owner("collection_id", "collections"),
        required("name", Text),
        required("concepts", Integer),
        required("languages", JSON),
        required("loaded_at", Moment),
        sa.UniqueConstraint("collection_id", "name"),
    )
)

# A concept is a number within its vocabulary, and everything that it is called: its URI, and its labels.
concept_names = Table(
    "concept_names",
    schema,
    owner("vocabulary_id", "vocabularies", primary_key=True),
    Column("concept", Integer, primary_key=True),
    Column("position", Integer, primary_key=True),
    required("kind", Text),
    required("text", Text),
    Column("language", Text),
    required("folded", PlainText),
    Index(None, "vocabulary_id", "folded"),
    sqlite_with_rowid=False,
)

concept_parents = Table(
    "concept_parents",
    schema,
    owner("vocabulary_id", "vocabularies", primary_key=True),
    Column("parent", Integer, primary_key=True),
    Column("concept", Integer, primary_key=True),
    required("position", Integer),
    Index(None, "vocabulary_id", "concept"),
    sqlite_with_rowid=False,
)

# What undoing a renaming needs beyond the images' tag edits.
tag_renames = Table(
    "tag_renames",
    schema,
    owner("collection_id", "collections", primary_key=True),
    Column("change", BigInteger, primary_key=True),
    required("moves", JSON),
)

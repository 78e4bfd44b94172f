"""The catalogue's schema. A change here needs a migration; a test holds the two together."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import JSON, BigInteger, Boolean, Column, Float, Index, Integer, LargeBinary, Table, Text

schema = sa.MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_N_name)s",
        "pk": "pk_%(table_name)s",
    }
)

# SQLite stores a table in key order only when the key's type is spelt INTEGER.
Key = BigInteger().with_variant(Integer, "sqlite")


# Ordered by code point everywhere, whatever language the database was created for.
PlainText = Text().with_variant(Text(collation="C"), "postgresql")


class Moment(sa.TypeDecorator[datetime]):
    """Always UTC; SQLite would hand it back without a zone."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def _id() -> Column[int]:
    return Column("id", Key, primary_key=True, autoincrement=False)


def _owner(name: str, table: str, **options: Any) -> Column[int]:
    return Column(name, Key, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False, **options)


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


# Ids are handed out ahead, so that a batch is one statement and none is used twice. PostgreSQL has sequences for it.
counters = Table("counters", schema, Column("name", Text, primary_key=True), _required("last", BigInteger))

collections = Table(
    "collections",
    schema,
    _id(),
    Column("name", Text, nullable=False, unique=True),
    _required("precision", Text),
    _required("duplicate_policy", Text),
    _required("last_change", BigInteger),
    _required("created_at", Moment),
)

# A space is one backbone revision in one collection: the vectors that may be compared.
spaces = Table(
    "spaces",
    schema,
    _id(),
    _owner("collection_id", "collections"),
    _required("position", Integer),
    _required("model", Text),
    _required("revision", Text),
    _required("dimension", Integer),
    _required("ready", Boolean),
    Column("snapshot", Text),
    Column("snapshot_change", BigInteger),
    sa.UniqueConstraint("collection_id", "model", "revision"),
)

images = Table(
    "images",
    schema,
    _id(),
    _owner("collection_id", "collections"),
    _required("version", Integer),
    _required("filename", Text),
    Column("external_id", Text),
    Column("source", Text),
    Column("stamp", Text),
    _required("metadata", JSON),
    _required("restricted", Boolean),
    _required("created_at", Moment),
    Index(None, "collection_id", "id", "restricted"),
    Index(None, "collection_id", "filename"),
    sa.UniqueConstraint("collection_id", "external_id"),
    sa.UniqueConstraint("collection_id", "source"),
)

# Files whose images someone deleted, so that the next import of their folder does not bring them back.
deleted_sources = Table(
    "deleted_sources",
    schema,
    _owner("collection_id", "collections", primary_key=True),
    Column("source", Text, primary_key=True),
    _required("stamp", Text),
)

pictures = Table(
    "pictures",
    schema,
    _owner("image_id", "images", primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("sha256", Text, index=True),
    Column("byte_size", BigInteger),
    Column("width", Integer),
    Column("height", Integer),
    Column("media_type", Text),
    Column("preview", Text, index=True),
    _required("original_stored", Boolean),
    Column("job_id", Key),
    sqlite_with_rowid=False,
)

vectors = Table(
    "vectors",
    schema,
    _owner("space_id", "spaces", primary_key=True),
    _owner("image_id", "images", primary_key=True, index=True),
    _required("version", Integer),
    Column("precision", Text),
    _required("data", LargeBinary),
)

changes = Table(
    "changes",
    schema,
    _owner("collection_id", "collections", primary_key=True),
    Column("number", BigInteger, primary_key=True),
    Column("image_id", Key, primary_key=True),
    Column("kind", Text, primary_key=True),
    sqlite_with_rowid=False,
)

tags = Table(
    "tags",
    schema,
    _id(),
    _owner("collection_id", "collections"),
    _required("path", Text),
    Column("facet", Text),
    _required("folded_path", PlainText),
    _required("folded_facet", PlainText),
    Column("level", Text),
    Column("language", Text),
    Column("uri", Text),
    sa.UniqueConstraint("collection_id", "folded_path", "folded_facet"),
)

image_tags = Table(
    "image_tags",
    schema,
    _owner("image_id", "images", primary_key=True),
    _owner("tag_id", "tags", primary_key=True),
    _required("given_by", Text),
    Index(None, "tag_id", "image_id"),
    sqlite_with_rowid=False,
)

tag_edits = Table(
    "tag_edits",
    schema,
    _owner("image_id", "images", primary_key=True),
    Column("change", BigInteger, primary_key=True, index=True),
    _owner("tag_id", "tags", primary_key=True, index=True),
    _required("added", Boolean),
    _required("by", Text),
    _required("at", Moment),
    sqlite_with_rowid=False,
)

image_objects = Table(
    "image_objects",
    schema,
    _owner("image_id", "images", primary_key=True),
    Column("name", Text, primary_key=True, index=True),
    sqlite_with_rowid=False,
)

metadata_values = Table(
    "metadata_values",
    schema,
    _owner("image_id", "images"),
    _required("key", Text),
    _required("text", PlainText),
    Column("number", Float),
    Index(None, "image_id", "key", "text", "number"),
    Index(None, "key", "text", "number", "image_id"),
)

# Fingerprints and matches are facts about bytes, so they hold in every collection and for every backbone.
fingerprints = Table(
    "fingerprints",
    schema,
    Column("sha256", Text, primary_key=True),
    _required("method", Integer),
    Column("blob", Text, nullable=False, index=True),
    Column("pixel_digest", Text),
    _required("words", LargeBinary),
)

matches = Table(
    "matches",
    schema,
    Column("sha256_a", Text, primary_key=True),
    Column("sha256_b", Text, primary_key=True, index=True),
    _required("method", Integer),
    _required("finding", JSON),
)

swept = Table(
    "swept",
    schema,
    _owner("image_id", "images", primary_key=True),
    _owner("against_id", "collections", primary_key=True),
    _required("version", Integer),
    _required("method", Integer),
    sqlite_with_rowid=False,
)

# No key to the images: a decision holds for the bytes that were judged, under whatever record they return.
decisions = Table(
    "decisions",
    schema,
    _id(),
    _owner("collection_a", "collections", index=True),
    _owner("collection_b", "collections", index=True),
    _required("image_a", Key),
    _required("image_b", Key),
    _required("sha256_a", Text),
    _required("sha256_b", Text),
    Column("verdict", Text),
    _required("by", Text),
    _required("at", Moment),
)

preferences = Table(
    "preferences",
    schema,
    _owner("image_id", "images", primary_key=True),
    _required("version", Integer),
    _required("by", Text),
    _required("at", Moment),
)

jobs = Table(
    "jobs",
    schema,
    _id(),
    _owner("collection_id", "collections", index=True),
    Column("parent_id", Key, index=True),
    _required("kind", Text),
    Column("status", Text, nullable=False, index=True),
    Column("request_id", Text),
    _required("done", BigInteger),
    Column("total", BigInteger),
    _required("stop_requested", Boolean),
    _required("attempt", BigInteger),
    _required("created_at", Moment),
    Column("finished_at", Moment),
    Column("error", JSON),
    Column("result", JSON),
    _required("scope", JSON),
    _required("request", JSON),
)

runs = Table(
    "runs",
    schema,
    _id(),
    _owner("collection_id", "collections", index=True),
    _required("job_id", Key),
    _required("model", Text),
    _required("revision", Text),
    _required("k", Integer),
    _required("inertia", Float),
    _required("sizes", JSON),
    _required("settings", JSON),
    _required("created_at", Moment),
)

# No key to the image: a run stays as it was made when one of its images is deleted.
run_members = Table(
    "run_members",
    schema,
    _owner("run_id", "runs", primary_key=True),
    Column("cluster", Integer, primary_key=True),
    Column("rank", Integer, primary_key=True),
    _required("image_id", Key),
    _required("version", Integer),
    _required("distance", Float),
    sqlite_with_rowid=False,
)

api_keys = Table(
    "api_keys",
    schema,
    Column("id", PlainText, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    _required("holder", Text),
    _required("role", Text),
    Column("collections", JSON),
    _required("sees_restricted", Boolean),
    _required("created_at", Moment),
    Column("revoked_at", Moment),
)

audit = Table(
    "audit",
    schema,
    Column("id", PlainText, primary_key=True),
    _required("at", Moment),
    _required("holder", Text),
    _required("action", Text),
    Column("collection", Text),
    _required("images", JSON),
    _required("request_id", Text),
)

condemned = Table(
    "condemned",
    schema,
    Column("kind", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    _required("since", Moment),
    Column("deleted_at", Moment),
)

identity = Table("identity", schema, Column("token", Text, primary_key=True))

holds = Table("holds", schema, Column("name", Text, primary_key=True), _required("until", Moment))

NUMBERED = (collections, spaces, images, tags, jobs, runs, decisions)
"""The tables whose ids come from `new_ids`."""

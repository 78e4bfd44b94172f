"""Collections, their images and runs, and the service's own bookkeeping."""

import sqlalchemy as sa
from sqlalchemy import JSON, BigInteger, Boolean, Column, Float, Index, Integer, LargeBinary, Table, Text

from deeptag.storage.tables.columns import (
    NUMBERED,
    Key,
    Moment,
    PlainText,
    index_of_some,
    own_id,
    owner,
    required,
    schema,
)

# Ids are handed out ahead, so that a batch is one statement and none is used twice. PostgreSQL has sequences for it.
counters = Table("counters", schema, Column("name", Text, primary_key=True), required("last", BigInteger))

collections = Table(
    "collections",
    schema,
    own_id(),
    Column("name", Text, nullable=False, unique=True),
    required("precision", Text),
    required("duplicate_policy", Text),
    required("last_change", BigInteger),
    required("created_at", Moment),
)

# A space is one backbone revision in one collection: the vectors that may be compared.
spaces = Table(
    "spaces",
    schema,
    own_id(),
    owner("collection_id", "collections"),
    required("position", Integer),
    required("model", Text),
    required("revision", Text),
    required("dimension", Integer),
    required("ready", Boolean),
    Column("snapshot", Text),
    Column("snapshot_change", BigInteger),
    sa.UniqueConstraint("collection_id", "model", "revision"),
)

images = Table(
    "images",
    schema,
    own_id(),
    owner("collection_id", "collections"),
    required("version", Integer),
    required("filename", Text),
    Column("external_id", Text),
    Column("source", Text),
    Column("stamp", Text),
    required("metadata", JSON),
    required("restricted", Boolean),
    required("created_at", Moment),
    Index(None, "collection_id", "id", "restricted"),
    Index(None, "collection_id", "filename"),
    index_of_some(sa.column("restricted", Boolean) == sa.true(), "collection_id", "id"),
    sa.UniqueConstraint("collection_id", "external_id"),
    sa.UniqueConstraint("collection_id", "source"),
)

# Files whose images someone deleted, so that the next import of their folder does not bring them back.
deleted_sources = Table(
    "deleted_sources",
    schema,
    owner("collection_id", "collections", primary_key=True),
    Column("source", Text, primary_key=True),
    required("stamp", Text),
)

pictures = Table(
    "pictures",
    schema,
    owner("image_id", "images", primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("sha256", Text, index=True),
    Column("byte_size", BigInteger),
    Column("width", Integer),
    Column("height", Integer),
    Column("media_type", Text),
    Column("preview", Text, index=True),
    required("original_stored", Boolean),
    Column("job_id", Key),
    sqlite_with_rowid=False,
)

vectors = Table(
    "vectors",
    schema,
    owner("space_id", "spaces", primary_key=True),
    owner("image_id", "images", primary_key=True, index=True),
    required("version", Integer),
    Column("precision", Text),
    required("data", LargeBinary),
)

changes = Table(
    "changes",
    schema,
    owner("collection_id", "collections", primary_key=True),
    Column("number", BigInteger, primary_key=True),
    Column("image_id", Key, primary_key=True),
    Column("kind", Text, primary_key=True),
    index_of_some(sa.column("kind") == "deleted", "collection_id", "image_id"),
    sqlite_with_rowid=False,
)

tags = Table(
    "tags",
    schema,
    own_id(),
    owner("collection_id", "collections"),
    required("path", Text),
    Column("facet", Text),
    required("folded_path", PlainText),
    required("folded_facet", PlainText),
    Column("level", Text),
    Column("language", Text),
    Column("uri", Text),
    sa.UniqueConstraint("collection_id", "folded_path", "folded_facet"),
)

image_tags = Table(
    "image_tags",
    schema,
    owner("image_id", "images", primary_key=True),
    owner("tag_id", "tags", primary_key=True),
    required("given_by", Text),
    Index(None, "tag_id", "image_id"),
    sqlite_with_rowid=False,
)

tag_edits = Table(
    "tag_edits",
    schema,
    owner("image_id", "images", primary_key=True),
    Column("change", BigInteger, primary_key=True, index=True),
    owner("tag_id", "tags", primary_key=True, index=True),
    required("added", Boolean),
    required("by", Text),
    required("at", Moment),
    sqlite_with_rowid=False,
)

image_objects = Table(
    "image_objects",
    schema,
    owner("image_id", "images", primary_key=True),
    Column("name", Text, primary_key=True, index=True),
    sqlite_with_rowid=False,
)

metadata_values = Table(
    "metadata_values",
    schema,
    owner("image_id", "images"),
    required("key", Text),
    required("text", PlainText),
    Column("number", Float),
    Index(None, "image_id", "key", "text", "number"),
    Index(None, "key", "text", "number", "image_id"),
)

# Fingerprints and matches are facts about bytes, so they hold in every collection and for every backbone.
fingerprints = Table(
    "fingerprints",
    schema,
    Column("sha256", Text, primary_key=True),
    required("method", Integer),
    Column("blob", Text, nullable=False, index=True),
    Column("pixel_digest", Text),
    required("words", LargeBinary),
)

matches = Table(
    "matches",
    schema,
    Column("sha256_a", Text, primary_key=True),
    Column("sha256_b", Text, primary_key=True, index=True),
    required("method", Integer),
    required("finding", JSON),
)

swept = Table(
    "swept",
    schema,
    owner("image_id", "images", primary_key=True),
    owner("against_id", "collections", primary_key=True),
    required("version", Integer),
    required("method", Integer),
    sqlite_with_rowid=False,
)

# No key to the images: a decision holds for the bytes that were judged, under whatever record they return.
decisions = Table(
    "decisions",
    schema,
    own_id(),
    owner("collection_a", "collections", index=True),
    owner("collection_b", "collections", index=True),
    required("image_a", Key),
    required("image_b", Key),
    required("sha256_a", Text),
    required("sha256_b", Text),
    Column("verdict", Text),
    required("by", Text),
    required("at", Moment),
)

preferences = Table(
    "preferences",
    schema,
    owner("image_id", "images", primary_key=True),
    required("version", Integer),
    required("by", Text),
    required("at", Moment),
)

jobs = Table(
    "jobs",
    schema,
    own_id(),
    owner("collection_id", "collections", index=True),
    Column("parent_id", Key, index=True),
    required("kind", Text),
    Column("status", Text, nullable=False, index=True),
    Column("request_id", Text),
    required("done", BigInteger),
    Column("total", BigInteger),
    required("stop_requested", Boolean),
    required("attempt", BigInteger),
    required("created_at", Moment),
    Column("finished_at", Moment),
    Column("error", JSON),
    Column("result", JSON),
    required("scope", JSON),
    required("request", JSON),
)

runs = Table(
    "runs",
    schema,
    own_id(),
    owner("collection_id", "collections", index=True),
    required("job_id", Key),
    required("model", Text),
    required("revision", Text),
    required("k", Integer),
    required("inertia", Float),
    required("sizes", JSON),
    required("settings", JSON),
    required("created_at", Moment),
    Column("silhouette", Float),
    Column("study_id", Key),
    Column("parent_id", Key),
    Column("derivation", Text),
)

# No key to the image: a run stays as it was made when one of its images is deleted.
run_members = Table(
    "run_members",
    schema,
    owner("run_id", "runs", primary_key=True),
    Column("cluster", Integer, primary_key=True),
    Column("rank", Integer, primary_key=True),
    required("image_id", Key),
    required("version", Integer),
    required("distance", Float),
    Column("doubt_rank", Integer),
    Index(None, "run_id", "cluster", "doubt_rank"),
    Index(None, "run_id", "image_id", unique=True),
    sqlite_with_rowid=False,
)

api_keys = Table(
    "api_keys",
    schema,
    Column("id", PlainText, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    required("holder", Text),
    required("role", Text),
    Column("collections", JSON),
    required("sees_restricted", Boolean),
    required("created_at", Moment),
    Column("revoked_at", Moment),
)

audit = Table(
    "audit",
    schema,
    Column("id", PlainText, primary_key=True),
    required("at", Moment),
    required("holder", Text),
    required("action", Text),
    Column("collection", Text),
    required("images", JSON),
    required("request_id", Text),
)

condemned = Table(
    "condemned",
    schema,
    Column("kind", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    required("since", Moment),
    Column("deleted_at", Moment),
)

identity = Table("identity", schema, Column("token", Text, primary_key=True))

holds = Table("holds", schema, Column("name", Text, primary_key=True), required("until", Moment))

NUMBERED.extend([collections, spaces, images, tags, jobs, runs, decisions])

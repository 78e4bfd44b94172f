"""Studies, reviews, maps, boxes and suggested tags."""

import sqlalchemy as sa
from sqlalchemy import JSON, Boolean, Column, Index, Integer, LargeBinary, Table, Text

from deeptag.storage.tables.columns import (
    Key,
    Moment,
    index_of_some,
    numbered,
    own_id,
    owner,
    required,
    schema,
)

regions = numbered(
    Table(
        "regions",
        schema,
        own_id(),
        owner("image_id", "images", index=True),
        required("version", Integer),
        required("x", Integer),
        required("y", Integer),
        required("width", Integer),
        required("height", Integer),
        required("by", Text),
        required("at", Moment),
    )
)

region_tags = Table(
    "region_tags",
    schema,
    owner("region_id", "regions", primary_key=True),
    owner("tag_id", "tags", primary_key=True, index=True),
    sqlite_with_rowid=False,
)

# A decided suggestion stays, so that it is not made again.
suggestions = numbered(
    Table(
        "suggestions",
        schema,
        own_id(),
        owner("collection_id", "collections"),
        owner("image_id", "images"),
        required("version", Integer),
        owner("tag_id", "tags", index=True),
        required("action", Text),
        Column("instead_id", Key, sa.ForeignKey("tags.id", ondelete="SET NULL"), index=True),
        required("source", Text),
        required("millionths", Integer),
        required("status", Text),
        Column("by", Text),
        Column("at", Moment),
        # Made by a classifier that learnt from restricted images, and as hidden as that is.
        Column("restricted", Boolean, nullable=False, server_default=sa.false()),
        sa.UniqueConstraint("image_id", "version", "tag_id", "action"),
        Index(None, "collection_id", "status", "millionths", "id"),
    )
)

studies = numbered(
    Table(
        "studies",
        schema,
        own_id(),
        owner("collection_id", "collections", index=True),
        required("job_id", Key),
        required("request", JSON),
        required("elbows", JSON),
        required("unavailable", JSON),
        required("created_at", Moment),
    )
)

# From features that the collection does not keep for search, and only for the images that a study selected.
study_vectors = Table(
    "study_vectors",
    schema,
    Column("model", Text, primary_key=True),
    Column("revision", Text, primary_key=True),
    owner("image_id", "images", primary_key=True, index=True),
    required("version", Integer),
    required("data", LargeBinary),
)

review_schemes = Table(
    "review_schemes",
    schema,
    owner("collection_id", "collections", primary_key=True),
    required("scheme", JSON),
)

cluster_notes = Table(
    "cluster_notes",
    schema,
    owner("run_id", "runs", primary_key=True),
    Column("cluster", Integer, primary_key=True),
    Column("name", Text),
    Column("description", Text),
    required("elements", JSON),
    required("by", Text),
    required("at", Moment),
)

# Round 0 settles a disagreement. `by` is the key's holder, whatever name the reviewer gave.
verdicts = Table(
    "verdicts",
    schema,
    owner("run_id", "runs", primary_key=True),
    owner("image_id", "images", primary_key=True, index=True),
    Column("reviewer", Text, primary_key=True),
    Column("round", Integer, primary_key=True),
    required("cluster", Integer),
    required("accepted", Boolean),
    Column("reason", Text),
    required("by", Text),
    required("at", Moment),
    index_of_some(sa.column("accepted", Boolean) == sa.false(), "run_id", "image_id"),
    sqlite_with_rowid=False,
)

# See `storage.tallies`.
review_tallies = Table(
    "review_tallies",
    schema,
    owner("run_id", "runs", primary_key=True),
    Column("cluster", Integer, primary_key=True),
    required("tally", JSON),
)

sample_labels = Table(
    "sample_labels",
    schema,
    owner("run_id", "runs", primary_key=True),
    owner("image_id", "images", primary_key=True, index=True),
    Column("reviewer", Text, primary_key=True),
    required("label", Text),
    required("by", Text),
    required("at", Moment),
)

maps = numbered(
    Table(
        "maps",
        schema,
        own_id(),
        owner("collection_id", "collections", index=True),
        required("job_id", Key),
        required("model", Text),
        Column("filter", JSON),
        required("created_at", Moment),
        required("points", LargeBinary),
    )
)

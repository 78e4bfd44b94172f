"""Classifiers and their predictions."""

import sqlalchemy as sa
from sqlalchemy import JSON, BigInteger, Boolean, Column, Float, Index, Integer, LargeBinary, Table, Text

from deeptag.storage.tables.columns import Key, Moment, numbered, own_id, owner, required, schema

# A row is one version.
classifiers = numbered(
    Table(
        "classifiers",
        schema,
        own_id(),
        owner("collection_id", "collections"),
        required("name", Text),
        required("version", Integer),
        required("job_id", Key),
        Column("model", Text, nullable=False, info={"model": "a classifier"}),
        required("revision", Text),
        required("multi_label", Boolean),
        required("restricted", Boolean),
        Column("head", Text, nullable=False, info={"blob": "classifiers"}),
        Column("accuracy", Float),
        Column("macro_f1", Float),
        required("applied", Boolean),
        # The last change whose new images it has classified, while it follows them.
        Column("followed_change", BigInteger),
        Column("suggest_from", Float),
        required("created_at", Moment),
        required("classes", JSON),
        required("training", JSON),
        Column("evaluation", JSON),
        sa.UniqueConstraint("collection_id", "name", "version"),
    )
)

# Classes are numbered in the classifier's order. A set of them is written `|0|3|`, so that LIKE finds one.
classifier_examples = Table(
    "classifier_examples",
    schema,
    owner("classifier_id", "classifiers", primary_key=True),
    # The most doubtful comes first.
    Column("place", Integer, primary_key=True),
    owner("image_id", "images", index=True),
    required("version", Integer),
    required("box", Text),
    required("labels", Text),
    required("group_number", Integer),
    Column("group_name", Text),
    Column("fold", Integer),
    Column("predicted", Text),
    Column("probability", Float),
    Column("doubt", Float),
    Index(None, "classifier_id", "group_number"),
    sqlite_with_rowid=False,
)

predictions = Table(
    "predictions",
    schema,
    owner("classifier_id", "classifiers", primary_key=True),
    owner("image_id", "images", primary_key=True, index=True),
    Column("label", Integer, primary_key=True),
    required("version", Integer),
    required("probability", Float),
    required("familiar", Boolean),
    Index(None, "classifier_id", "label", "probability"),
    sqlite_with_rowid=False,
)

# Keyed by the box and not its region, which can be moved. An empty box is the whole picture, as seen by a
# backbone that the collection does not have.
crop_vectors = Table(
    "crop_vectors",
    schema,
    owner("image_id", "images", primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("revision", Text, primary_key=True),
    Column("box", Text, primary_key=True),
    required("data", LargeBinary),
)

training_curves = Table(
    "training_curves",
    schema,
    owner("job_id", "jobs", primary_key=True),
    Column("arm", Text, primary_key=True),
    Column("part", Text, primary_key=True),
    required("axis", Text),
    required("started_at", Moment),
    required("points", JSON),
)

# Keyed by what is being fitted and not by the job, so that the same command goes on where it stopped.
training_checkpoints = Table(
    "training_checkpoints",
    schema,
    owner("collection_id", "collections", primary_key=True),
    Column("fit", Text, primary_key=True),
    Column("state", Text, nullable=False, info={"blob": "classifiers"}),
    required("saved_at", Moment),
)

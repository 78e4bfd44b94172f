"""Classifiers and their predictions."""

import sqlalchemy as sa
from alembic import op

from deeptag.storage.migrations.steps import KEY, start_ids

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "classifiers",
        sa.Column("id", KEY, autoincrement=False, nullable=False),
        sa.Column("collection_id", KEY, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("job_id", KEY, nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("revision", sa.Text(), nullable=False),
        sa.Column("multi_label", sa.Boolean(), nullable=False),
        sa.Column("restricted", sa.Boolean(), nullable=False),
        sa.Column("head", sa.Text(), nullable=False),
        sa.Column("accuracy", sa.Float(), nullable=True),
        sa.Column("macro_f1", sa.Float(), nullable=True),
        sa.Column("applied", sa.Boolean(), nullable=False),
        sa.Column("followed_change", sa.BigInteger(), nullable=True),
        sa.Column("suggest_from", sa.Float(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("classes", sa.JSON(), nullable=False),
        sa.Column("training", sa.JSON(), nullable=False),
        sa.Column("evaluation", sa.JSON(), nullable=True),
        sa.ForeignKeyConstraint(["collection_id"], ["collections.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("collection_id", "name", "version"),
    )
    op.create_table(
        "training_checkpoints",
        sa.Column("collection_id", KEY, nullable=False),
        sa.Column("fit", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("saved_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["collection_id"], ["collections.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("collection_id", "fit"),
    )
    op.create_table(
        "classifier_examples",
        sa.Column("classifier_id", KEY, nullable=False),
        sa.Column("place", sa.Integer(), nullable=False),
        sa.Column("image_id", KEY, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("box", sa.Text(), nullable=False),
        sa.Column("labels", sa.Text(), nullable=False),
        sa.Column("group_number", sa.Integer(), nullable=False),
        sa.Column("group_name", sa.Text(), nullable=True),
        sa.Column("fold", sa.Integer(), nullable=True),
        sa.Column("predicted", sa.Text(), nullable=True),
        sa.Column("probability", sa.Float(), nullable=True),
        sa.Column("doubt", sa.Float(), nullable=True),
        sa.ForeignKeyConstraint(["classifier_id"], ["classifiers.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["image_id"], ["images.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("classifier_id", "place"),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "ix_classifier_examples_classifier_id_group_number",
        "classifier_examples",
        ["classifier_id", "group_number"],
    )
    op.create_index("ix_classifier_examples_image_id", "classifier_examples", ["image_id"])
    op.create_table(
        "crop_vectors",
        sa.Column("image_id", KEY, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Text(), nullable=False),
        sa.Column("box", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["image_id"], ["images.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("image_id", "version", "revision", "box"),
    )
    op.create_table(
        "predictions",
        sa.Column("classifier_id", KEY, nullable=False),
        sa.Column("image_id", KEY, nullable=False),
        sa.Column("label", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("probability", sa.Float(), nullable=False),
        sa.Column("familiar", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["classifier_id"], ["classifiers.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["image_id"], ["images.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("classifier_id", "image_id", "label"),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "ix_predictions_classifier_id_label_probability",
        "predictions",
        ["classifier_id", "label", "probability"],
    )
    op.create_index("ix_predictions_image_id", "predictions", ["image_id"])
    op.create_table(
        "training_curves",
        sa.Column("job_id", KEY, nullable=False),
        sa.Column("arm", sa.Text(), nullable=False),
        sa.Column("part", sa.Text(), nullable=False),
        sa.Column("axis", sa.Text(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("points", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job_id", "arm", "part"),
    )
    start_ids("classifiers")

"""Studies, reviews, maps, boxes and suggested tags."""

import sqlalchemy as sa
from alembic import op

from deeptag.storage.migrations.steps import KEY, start_ids

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _extend_runs()
    op.create_table(
        "maps",
        sa.Column("id", KEY, autoincrement=False, nullable=False),
        sa.Column("collection_id", KEY, nullable=False),
        sa.Column("job_id", KEY, nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("filter", sa.JSON(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("points", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["collection_id"], ["collections.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_maps_collection_id", "maps", ["collection_id"])
    op.create_table(
        "review_schemes",
        sa.Column("collection_id", KEY, nullable=False),
        sa.Column("scheme", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["collection_id"], ["collections.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("collection_id"),
    )
    op.create_table(
        "studies",
        sa.Column("id", KEY, autoincrement=False, nullable=False),
        sa.Column("collection_id", KEY, nullable=False),
        sa.Column("job_id", KEY, nullable=False),
        sa.Column("request", sa.JSON(), nullable=False),
        sa.Column("elbows", sa.JSON(), nullable=False),
        sa.Column("unavailable", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["collection_id"], ["collections.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_studies_collection_id", "studies", ["collection_id"])
    op.create_table(
        "cluster_notes",
        sa.Column("run_id", KEY, nullable=False),
        sa.Column("cluster", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("description", sa.Text(), nullable=True),
        sa.Column("elements", sa.JSON(), nullable=False),
        sa.Column("by", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "cluster"),
    )
    op.create_table(
        "regions",
        sa.Column("id", KEY, autoincrement=False, nullable=False),
        sa.Column("image_id", KEY, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("x", sa.Integer(), nullable=False),
        sa.Column("y", sa.Integer(), nullable=False),
        sa.Column("width", sa.Integer(), nullable=False),
        sa.Column("height", sa.Integer(), nullable=False),
        sa.Column("by", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["image_id"], ["images.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_regions_image_id", "regions", ["image_id"])
    op.create_table(
        "sample_labels",
        sa.Column("run_id", KEY, nullable=False),
        sa.Column("image_id", KEY, nullable=False),
        sa.Column("reviewer", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("by", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["image_id"], ["images.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "image_id", "reviewer"),
    )
    op.create_index("ix_sample_labels_image_id", "sample_labels", ["image_id"])
    op.create_table(
        "study_vectors",
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("revision", sa.Text(), nullable=False),
        sa.Column("image_id", KEY, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["image_id"], ["images.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("model", "revision", "image_id"),
    )
    op.create_index("ix_study_vectors_image_id", "study_vectors", ["image_id"])
    op.create_table(
        "suggestions",
        sa.Column("id", KEY, autoincrement=False, nullable=False),
        sa.Column("collection_id", KEY, nullable=False),
        sa.Column("image_id", KEY, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("tag_id", KEY, nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("instead_id", KEY, nullable=True),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("millionths", sa.Integer(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("by", sa.Text(), nullable=True),
        sa.Column("at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(["collection_id"], ["collections.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["image_id"], ["images.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["instead_id"], ["tags.id"], ondelete="SET NULL"),
        sa.ForeignKeyConstraint(["tag_id"], ["tags.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("image_id", "version", "tag_id", "action"),
    )
    op.create_index(
        "ix_suggestions_collection_id_status_millionths_id",
        "suggestions",
        ["collection_id", "status", "millionths", "id"],
    )
    op.create_index("ix_suggestions_instead_id", "suggestions", ["instead_id"])
    op.create_index("ix_suggestions_tag_id", "suggestions", ["tag_id"])
    op.create_table(
        "verdicts",
        sa.Column("run_id", KEY, nullable=False),
        sa.Column("image_id", KEY, nullable=False),
        sa.Column("reviewer", sa.Text(), nullable=False),
        sa.Column("round", sa.Integer(), nullable=False),
        sa.Column("cluster", sa.Integer(), nullable=False),
        sa.Column("accepted", sa.Boolean(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("by", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["image_id"], ["images.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "image_id", "reviewer", "round"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_verdicts_image_id", "verdicts", ["image_id"])
    op.create_table(
        "region_tags",
        sa.Column("region_id", KEY, nullable=False),
        sa.Column("tag_id", KEY, nullable=False),
        sa.ForeignKeyConstraint(["region_id"], ["regions.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["tag_id"], ["tags.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("region_id", "tag_id"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_region_tags_tag_id", "region_tags", ["tag_id"])
    start_ids("regions", "suggestions", "studies", "maps")


def _extend_runs() -> None:
    op.add_column("runs", sa.Column("silhouette", sa.Float()))
    op.add_column("runs", sa.Column("study_id", KEY))
    op.add_column("runs", sa.Column("parent_id", KEY))
    op.add_column("runs", sa.Column("derivation", sa.Text()))
    op.add_column("run_members", sa.Column("doubt_rank", sa.Integer()))
    # All that an existing run knows of its likely misfits is their distance.
    op.execute(
        "UPDATE run_members SET doubt_rank = 1 - rank + (SELECT max(other.rank) FROM run_members AS other "
        "WHERE other.run_id = run_members.run_id AND other.cluster = run_members.cluster)"
    )
    op.create_index(
        "ix_run_members_run_id_cluster_doubt_rank", "run_members", ["run_id", "cluster", "doubt_rank"]
    )
    op.create_index("ix_run_members_run_id_image_id", "run_members", ["run_id", "image_id"], unique=True)

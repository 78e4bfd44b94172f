"""Backbones that users added or trained."""

import sqlalchemy as sa
from alembic import op

from deeptag.storage.migrations.steps import KEY

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "own_models",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("collection_id", KEY, nullable=True),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("dimension", sa.Integer(), nullable=False),
        sa.Column("input_size", sa.Integer(), nullable=False),
        sa.Column("resampling", sa.Text(), nullable=False),
        sa.Column("pretraining", sa.Text(), nullable=True),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["collection_id"], ["collections.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_index("ix_own_models_collection_id", "own_models", ["collection_id"])

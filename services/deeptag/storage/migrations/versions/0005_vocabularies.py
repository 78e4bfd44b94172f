"""Thesauri, renamed tags, and the keywords that files brought with them."""

import sqlalchemy as sa
from alembic import op

from deeptag.storage.migrations.steps import KEY, PLAIN_TEXT, start_ids

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "tag_renames",
        sa.Column("collection_id", KEY, nullable=False),
        sa.Column("change", sa.BigInteger(), nullable=False),
        sa.Column("moves", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["collection_id"], ["collections.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("collection_id", "change"),
    )
    op.create_table(
        "vocabularies",
        sa.Column("id", KEY, autoincrement=False, nullable=False),
        sa.Column("collection_id", KEY, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("concepts", sa.Integer(), nullable=False),
        sa.Column("languages", sa.JSON(), nullable=False),
        sa.Column("loaded_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["collection_id"], ["collections.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("collection_id", "name"),
    )
    op.create_table(
        "concept_names",
        sa.Column("vocabulary_id", KEY, nullable=False),
        sa.Column("concept", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("language", sa.Text(), nullable=True),
        sa.Column("folded", PLAIN_TEXT, nullable=False),
        sa.ForeignKeyConstraint(["vocabulary_id"], ["vocabularies.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("vocabulary_id", "concept", "position"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_concept_names_vocabulary_id_folded", "concept_names", ["vocabulary_id", "folded"])
    op.create_table(
        "concept_parents",
        sa.Column("vocabulary_id", KEY, nullable=False),
        sa.Column("parent", sa.Integer(), nullable=False),
        sa.Column("concept", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["vocabulary_id"], ["vocabularies.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("vocabulary_id", "parent", "concept"),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "ix_concept_parents_vocabulary_id_concept", "concept_parents", ["vocabulary_id", "concept"]
    )
    op.create_table(
        "file_keywords",
        sa.Column("image_id", KEY, nullable=False),
        sa.Column("embedded", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("sidecars", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("sidecar_stamp", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["image_id"], ["images.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("image_id"),
    )
    start_ids("vocabularies")

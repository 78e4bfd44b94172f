"""Tallies of reviews, indexes of what is rare, and statistics for SQLite's planner."""

import sqlalchemy as sa
from alembic import op

from deeptag.storage.migrations.steps import KEY

revision = "0009"
down_revision = "0008"

# With no statistics, SQLite takes a collection or a run for ten rows, and reads all of it for each row of another
# table. These describe a large catalogue, so that its plans are the same at every size: an index's rows, and
# then how many of them share its first column, its first two, and so on.
_STATISTICS = {
    "images": {
        "ix_images_collection_id_id_restricted": "1000000 100000 1 1",
        "ix_images_collection_id_filename": "1000000 100000 1",
        "ix_images_collection_id_id": "10000 1000 1",
        "sqlite_autoindex_images_1": "1000000 100000 1",
        "sqlite_autoindex_images_2": "1000000 100000 1",
    },
    "pictures": {
        "pictures": "1000000 1 1",
        "ix_pictures_sha256": "1000000 1",
        "ix_pictures_preview": "1000000 1",
    },
    "vectors": {"sqlite_autoindex_vectors_1": "1000000 100000 1", "ix_vectors_image_id": "1000000 1"},
    "tags": {"sqlite_autoindex_tags_1": "10000 1000 1 1"},
    "image_tags": {"image_tags": "3000000 3 1", "ix_image_tags_tag_id_image_id": "3000000 300 1"},
    "metadata_values": {
        "ix_metadata_values_image_id_key_text_number": "5000000 5 1 1 1",
        "ix_metadata_values_key_text_number_image_id": "5000000 100000 1000 1000 1",
    },
    "run_members": {
        "run_members": "1000000 100000 10000 1",
        "ix_run_members_run_id_cluster_doubt_rank": "1000000 100000 10000 1",
        "ix_run_members_run_id_image_id": "1000000 100000 1",
    },
    "verdicts": {
        "verdicts": "1000000 100000 2 1 1",
        "ix_verdicts_image_id": "1000000 4",
        "ix_verdicts_run_id_image_id": "50000 5000 1",
    },
}


def upgrade() -> None:
    op.create_table(
        "review_tallies",
        sa.Column("run_id", KEY, nullable=False),
        sa.Column("cluster", sa.Integer(), nullable=False),
        sa.Column("tally", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "cluster"),
    )
    _index_some("images", ["collection_id", "id"], sa.column("restricted", sa.Boolean()) == sa.true())
    _index_some("verdicts", ["run_id", "image_id"], sa.column("accepted", sa.Boolean()) == sa.false())
    _index_some("changes", ["collection_id", "image_id"], sa.text("kind = 'deleted'"))
    if op.get_bind().dialect.name == "sqlite":
        _describe_to_the_planner()


def _index_some(table: str, columns: list[str], rows: object) -> None:
    op.create_index(
        f"ix_{table}_{'_'.join(columns)}", table, columns, sqlite_where=rows, postgresql_where=rows
    )


def _describe_to_the_planner() -> None:
    statistics = sa.table("sqlite_stat1", sa.column("tbl"), sa.column("idx"), sa.column("stat"))
    rows = [
        {"tbl": table, "idx": index, "stat": numbers}
        for table, indexes in _STATISTICS.items()
        for index, numbers in indexes.items()
    ]
    # The first makes the table, and the second has it read.
    op.execute("ANALYZE sqlite_master")
    op.execute(statistics.delete().where(statistics.c.tbl.in_(_STATISTICS)))
    op.bulk_insert(statistics, rows)
    op.execute("ANALYZE sqlite_master")

"""A suggestion says whether the classifier that made it learnt from restricted images."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

suggestions = sa.table("suggestions", *map(sa.column, ("collection_id", "image_id", "source", "restricted")))
classifiers = sa.table(
    "classifiers",
    *map(sa.column, ("id", "collection_id", "name", "job_id")),
    sa.column("restricted", sa.Boolean),
)
predictions = sa.table("predictions", *map(sa.column, ("classifier_id", "image_id")))
jobs = sa.table(
    "jobs", *map(sa.column, ("id", "collection_id", "kind", "status")), sa.column("request", sa.JSON)
)


def upgrade() -> None:
    op.add_column(
        "suggestions", sa.Column("restricted", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    predicted = sa.exists().where(
        classifiers.c.collection_id == suggestions.c.collection_id,
        classifiers.c.restricted,
        sa.literal("classifier ").concat(classifiers.c.name) == suggestions.c.source,
        predictions.c.classifier_id == classifiers.c.id,
        predictions.c.image_id == suggestions.c.image_id,
    )
    # Of a version that was deleted, only its job still tells.
    deleted = sa.select(
        jobs.c.collection_id, sa.literal("classifier ").concat(jobs.c.request["name"].as_string())
    ).where(
        jobs.c.kind == "training",
        jobs.c.status == "succeeded",
        jobs.c.request["with_restricted"].as_boolean(),
        jobs.c.id.not_in(sa.select(classifiers.c.job_id)),
    )
    orphaned = sa.tuple_(suggestions.c.collection_id, suggestions.c.source).in_(deleted)
    op.execute(suggestions.update().where(predicted | orphaned).values(restricted=sa.true()))

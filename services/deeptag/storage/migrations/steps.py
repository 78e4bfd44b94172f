"""What migrations share. It cannot change, since released ones depend on it."""

import sqlalchemy as sa
from alembic import op

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
PLAIN_TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def start_ids(*table_names: str) -> None:
    counters = sa.table("counters", sa.column("name"), sa.column("last"))
    for name in table_names:
        if op.get_bind().dialect.name == "postgresql":
            op.execute(sa.schema.CreateSequence(sa.Sequence(f"{name}_ids")))
        else:
            op.bulk_insert(counters, [{"name": name, "last": 0}])

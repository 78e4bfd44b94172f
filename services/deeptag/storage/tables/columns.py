"""What the tables are made of."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import BigInteger, Column, Integer, Table, Text

schema = sa.MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_N_name)s",
        "pk": "pk_%(table_name)s",
    }
)

# SQLite stores a table in key order only when the key's type is spelt INTEGER.
Key = BigInteger().with_variant(Integer, "sqlite")


# Ordered by code point everywhere, whatever language the database was created for.
PlainText = Text().with_variant(Text(collation="C"), "postgresql")


class Moment(sa.TypeDecorator[datetime]):
    """Always UTC; SQLite would hand it back without a zone."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def own_id() -> Column[int]:
    return Column("id", Key, primary_key=True, autoincrement=False)


def owner(name: str, table: str, **options: Any) -> Column[int]:
    return Column(name, Key, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False, **options)


def required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def index_of_some(rows: sa.ColumnElement[bool], *columns: str) -> sa.Index:
    """A query can use it if it has the very same condition."""
    return sa.Index(None, *columns, sqlite_where=rows, postgresql_where=rows)


NUMBERED: list[Table] = []
"""The tables whose ids come from `new_ids`."""


def numbered(table: Table) -> Table:
    NUMBERED.append(table)
    return table

"""Copying a catalogue's rows as they are stored, with no conversion to Python's types and back."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from deeptag.core.errors import Unavailable
from deeptag.storage.statements import driver_cursor
from deeptag.storage.tables.columns import Moment

_ROWS_AT_ONCE = 2000


def clone(source: sa.Connection, path: Path) -> bool:
    """One moment of a SQLite catalogue, without the remains of deleted rows. False if the source is not SQLite."""
    if source.dialect.name != "sqlite":
        return False
    file = Path(source.exec_driver_sql("PRAGMA database_list").all()[0].file)
    try:
        # A connection of its own, since this cannot run in a transaction.
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True, timeout=30)) as reader:
            reader.execute("VACUUM INTO ?", [str(path)])
    except sqlite3.OperationalError as error:
        raise Unavailable(f"the catalogue cannot be copied: {error}") from error
    return True


def copy_rows(source: sa.Connection, target: sa.Connection, table: sa.Table) -> None:
    query = sa.select(*(_as_sqlite_holds_it(source, column) for column in table.c)).order_by(
        *table.primary_key
    )
    pieces = source.execute(query.execution_options(yield_per=_ROWS_AT_ONCE)).partitions()
    quote = target.dialect.identifier_preparer.quote
    name, columns = quote(table.name), ", ".join(quote(column.name) for column in table.c)
    with driver_cursor(target) as cursor:
        if target.dialect.name == "sqlite":
            for rows in pieces:
                cursor.executemany(
                    f"INSERT INTO {name} ({columns}) VALUES ({', '.join('?' * len(table.c))})",
                    map(tuple, rows),
                )
            return
        with cursor.copy(f"COPY {name} ({columns}) FROM STDIN") as copy:
            for rows in pieces:
                for row in rows:
                    copy.write_row(tuple(row))
        # Autovacuum would come only later, and until then the planner takes the table for empty.
        cursor.execute(f"ANALYZE {name}")


def _as_sqlite_holds_it(source: sa.Connection, column: sa.Column[Any]) -> sa.ColumnElement[Any]:
    """PostgreSQL reads each of those forms too."""
    if source.dialect.name != "sqlite" and isinstance(column.type, sa.JSON):
        return sa.cast(column, sa.Text)
    if source.dialect.name != "sqlite" and isinstance(column.type, Moment):
        return sa.func.to_char(column, "YYYY-MM-DD HH24:MI:SS.US")
    return sa.type_coerce(column, sa.types.NullType())

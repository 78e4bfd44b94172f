"""SQL that every part of the catalogue needs."""

import importlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles

from deeptag.core.errors import InvalidInput
from deeptag.core.fields import Page
from deeptag.storage.tables import counters

Item = TypeVar("Item")

_ROWS_WORTH_BULK = 100
_VALUES_A_STATEMENT = 4000


class json_list(sa.FunctionElement[Any]):
    """Aggregates rows into a JSON list of values or, given several columns, of lists. No rows may give null."""

    type = sa.JSON()
    inherit_cache = True


@compiles(json_list)
def _compile_json_list(element: json_list, compiler: Any, **options: Any) -> str:
    gather, row = {
        "sqlite": ("json_group_array", "json_array"),
        "postgresql": ("json_agg", "json_build_array"),
    }[compiler.dialect.name]
    columns = compiler.process(element.clauses, **options)
    return f"{gather}({row}({columns}))" if len(element.clauses) > 1 else f"{gather}({columns})"


def now() -> datetime:
    return datetime.now(UTC)


def batches(items: Iterable[Item], size: int = 5000) -> Iterator[list[Item]]:
    """By default, few enough for one `IN (...)` in any database."""
    remaining = iter(items)
    while batch := list(itertools.islice(remaining, size)):
        yield batch


def among(column: sa.ColumnElement[int], numbers: Iterable[int]) -> sa.ColumnElement[bool]:
    """Of any length, since the numbers are written into the statement instead of being bound."""
    return column.in_(sa.bindparam(None, list(numbers), sa.BigInteger, expanding=True, literal_execute=True))


def insert_all(connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    if len(rows) >= _ROWS_WORTH_BULK:
        insert_columns(connection, table, {name: [row[name] for row in rows] for name in rows[0]})
    elif rows:
        connection.execute(table.insert(), rows)


def insert_columns(
    connection: sa.Connection, table: sa.Table, columns: Mapping[str, Sequence[Any]], **constants: Any
) -> None:
    """`columns` have a value for each row, and `constants` one for all."""
    if not (count := len(next(iter(columns.values())))):
        return
    values = [_for_driver(connection, table.c[name], column) for name, column in columns.items()]
    common = [_for_driver(connection, table.c[name], [value])[0] for name, value in constants.items()]
    quote = connection.dialect.identifier_preparer.quote
    target = f"{quote(table.name)} ({', '.join(map(quote, [*columns, *constants]))})"
    if connection.dialect.name == "postgresql":
        _copy(connection, target, zip(*values, *([value] * count for value in common), strict=True))
        return
    # Many rows a statement, since each statement waits anew for Python's lock while searches run.
    start, marks = f"INSERT INTO {target} SELECT *{', ?' * len(common)}", f"({', '.join('?' * len(values))})"
    with driver_cursor(connection) as cursor:
        for batch in batches(zip(*values, strict=True), _VALUES_A_STATEMENT // len(values)):
            statement = f"{start} FROM (VALUES {', '.join([marks] * len(batch))})"
            cursor.execute(statement, [*common, *itertools.chain.from_iterable(batch)])


def _for_driver(connection: sa.Connection, column: sa.Column[Any], values: Sequence[Any]) -> list[Any]:
    if isinstance(column.type, sa.LargeBinary):
        return list(
            values
        )  # Drivers take bytes as they are, and wrapping each keeps the garbage collector busy.
    convert = column.type.dialect_impl(connection.dialect).bind_processor(connection.dialect)
    return list(map(convert, values) if convert else values)


def _copy(connection: sa.Connection, target: str, rows: Iterable[Sequence[Any]]) -> None:
    with driver_cursor(connection) as cursor, cursor.copy(f"COPY {target} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


@contextmanager
def driver_cursor(connection: sa.Connection) -> Iterator[Any]:
    """In the connection's transaction, and failing with SQLAlchemy's errors."""
    failure = connection.dialect.loaded_dbapi.Error
    try:
        with closing(connection.connection.cursor()) as cursor:
            yield cursor
    except failure as error:
        raise sa.exc.DBAPIError.instance(None, None, error, failure) from error


def upsert_all(connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Rows replace those with the same primary key."""
    if rows:
        insert = importlib.import_module(f"sqlalchemy.dialects.{connection.dialect.name}").insert(table)
        replaced = {name: insert.excluded[name] for name in rows[0] if name not in table.primary_key.columns}
        connection.execute(
            insert.on_conflict_do_update(index_elements=table.primary_key, set_=replaced), rows
        )


def new_ids(connection: sa.Connection, table: sa.Table, count: int = 1) -> Sequence[int]:
    """Ascending. In PostgreSQL a counter row would make the writers of all collections wait for each other."""
    if connection.dialect.name == "postgresql":
        series = sa.select(sa.func.nextval(f"{table.name}_ids")).select_from(
            sa.func.generate_series(1, count)
        )
        return sorted(connection.scalars(series))
    advance = counters.update().where(counters.c.name == table.name).values(last=counters.c.last + count)
    last: int = connection.execute(advance.returning(counters.c.last)).scalar_one()
    return range(last - count + 1, last + 1)


def last_id(connection: sa.Connection, table: sa.Table) -> int:
    if connection.dialect.name == "postgresql":
        return connection.scalar(sa.select(sa.func.pg_sequence_last_value(f"{table.name}_ids"))) or 0
    return connection.scalar(sa.select(counters.c.last).where(counters.c.name == table.name)) or 0


def set_last_id(connection: sa.Connection, table: sa.Table, last: int) -> None:
    if connection.dialect.name != "postgresql":
        connection.execute(counters.update().where(counters.c.name == table.name).values(last=last))
    elif last:
        connection.execute(sa.select(sa.func.setval(f"{table.name}_ids", last)))


def cursor_numbers(cursor: str, count: int = 1) -> list[int]:
    parts = cursor.split("-")
    if len(parts) != count or not all(part.isascii() and part.isdigit() and len(part) < 17 for part in parts):
        raise InvalidInput("cursor: pass back the next_cursor of the page before, unchanged")
    return [int(part) for part in parts]


def page_of(items: list[Item], limit: int, cursor_after: Callable[[Item], object]) -> Page[Item]:
    """`items` was fetched with one to spare, which shows whether a next page exists."""
    next_cursor = str(cursor_after(items[limit - 1])) if len(items) > limit else None
    return Page(items=items[:limit], next_cursor=next_cursor)

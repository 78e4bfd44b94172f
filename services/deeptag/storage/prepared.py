"""Queries that every search makes, run on the driver's own cursor, which takes a third of the time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from pydantic_core import from_json, to_json
from sqlalchemy.ext.compiler import compiles

from deeptag.storage.statements import driver_cursor


class listed(sa.FunctionElement[Any]):
    """The numbers in a parameter that `as_list` made, for `in_`: one statement then serves any length."""

    inherit_cache = True


@compiles(listed)
def _compile_listed(element: listed, compiler: Any, **options: Any) -> str:
    template = {
        "sqlite": "(SELECT value FROM json_each({}))",
        "postgresql": "(SELECT value::bigint FROM json_array_elements_text({}::json))",
    }[compiler.dialect.name]
    return template.format(compiler.process(element.clauses, **options))


def as_list(numbers: list[int]) -> str:
    return to_json(numbers).decode()


@dataclass(frozen=True)
class _Compiled:
    text: str
    order: list[str] | None
    """Of the parameters, where the driver takes them by position."""
    constants: dict[str, Any]
    names: list[str]
    converters: Sequence[tuple[str, Callable[[Any], Any]]]


class Prepared:
    """Its parameters must be plain numbers and texts."""

    def __init__(self, query: sa.Select[*tuple[Any, ...]]) -> None:
        self._query = query
        self._compiled: dict[str, _Compiled] = {}

    def rows(self, connection: sa.Connection, **parameters: int | str) -> list[dict[str, Any]]:
        compiled = self._compiled.get(connection.dialect.name) or self._compile(connection.dialect)
        values = compiled.constants | parameters
        with driver_cursor(connection) as cursor:
            cursor.execute(
                compiled.text, [values[name] for name in compiled.order] if compiled.order else values
            )
            rows = [dict(zip(compiled.names, row, strict=True)) for row in cursor.fetchall()]
        for name, convert in compiled.converters:
            for row in rows:
                row[name] = convert(row[name])
        return rows

    def _compile(self, dialect: sa.Dialect) -> _Compiled:
        statement: Any = self._query.compile(dialect=dialect)
        columns = self._query.selected_columns
        converters = [
            (name, convert)
            for name, column in columns.items()
            if (convert := _converter(column.type, dialect))
        ]
        made = _Compiled(
            statement.string, statement.positiontup, statement.params, columns.keys(), converters
        )
        return self._compiled.setdefault(dialect.name, made)


def _converter(kind: sa.types.TypeEngine[Any], dialect: sa.Dialect) -> Callable[[Any], Any] | None:
    if isinstance(kind, sa.JSON) and dialect.name == "sqlite":
        return lambda text: text and from_json(text)  # Several times quicker than SQLAlchemy's.
    return kind.dialect_impl(dialect).result_processor(dialect, None)

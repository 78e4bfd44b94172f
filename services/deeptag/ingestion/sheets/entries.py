"""What one row says."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from deeptag.core import limits
from deeptag.core.errors import InvalidInput
from deeptag.core.fields import explained
from deeptag.core.images import Objects, Tags
from deeptag.core.sheets import Row
from deeptag.core.tags import TagSpec
from deeptag.core.urls import web_url
from deeptag.ingestion.sheets.mapping import TAG_DETAILS, Role, Roles

_TAGS, _OBJECTS = TypeAdapter[list[TagSpec]](Tags), TypeAdapter[list[str]](Objects)
_SYNTAX = re.compile(r"[;\n]|^\[")
_YES, _NO = ("yes", "y", "true", "1", "x"), ("no", "n", "false", "0")


@dataclass(slots=True)
class Entry:
    row: int
    single: dict[str, str] = field(default_factory=dict)
    """The cells of the roles that only one column may have, where they are not empty."""
    tags: list[TagSpec] = field(default_factory=list)
    objects: list[str] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def restricts(self) -> bool:
        return self.single.get("restricted", "").lower() in _YES


def entry_of(row: Row, roles_of: Roles, separator: str) -> Entry:
    if row.fault:
        raise InvalidInput(row.fault)
    entry = Entry(row.number)
    for cell, (heading, roles) in zip(row.cells, roles_of.items(), strict=True):
        try:
            for role in roles if cell else ():
                _take(entry, role, cell, separator)
        except ValidationError as error:
            raise InvalidInput(f"column '{heading}': {explained(error.errors(), skip=1)}") from None
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"column '{heading}': {error}") from None
    if details := {name: entry.single[name] for name in TAG_DETAILS if name in entry.single}:
        entry.tags = [tag.model_copy(update=details) for tag in entry.tags]
    return entry


def _take(entry: Entry, role: Role, cell: str, separator: str) -> None:
    match role.kind:
        case "metadata":
            entry.metadata[role.name or ""] = cell
        case "json":
            value = json.loads(cell)
            if not (role.name or isinstance(value, dict)):
                raise ValueError("it must hold a JSON object")
            entry.metadata |= {role.name: value} if role.name else value
        case "tags":
            entry.tags += _tags(cell, separator, role.name)
        case "tag":
            entry.tags += _TAGS.validate_python([cell])
        case "object":
            entry.objects += _OBJECTS.validate_python(_listed(cell, separator))
        case "url":
            entry.single["url"] = web_url(cell)
        case "filename" if cell.lower().startswith(("http://", "https://")):
            entry.single.setdefault("url", web_url(cell))
        case "restricted" if cell.lower() not in (*_YES, *_NO):
            raise ValueError(
                f"'{cell[:60]}' is neither yes nor no; if it is a note, give it the role metadata"
            )
        case "external_id" | "facet" | "level" | "language" | "uri" if len(cell) > limits.TEXT_LENGTH:
            raise ValueError(f"it is longer than {limits.TEXT_LENGTH} characters")
        case kind if kind != "ignore":
            entry.single[kind] = cell


@lru_cache(maxsize=4096)
def _tags(cell: str, separator: str, facet: str | None) -> list[TagSpec]:
    specs = _TAGS.validate_python(_listed(cell, separator))
    return [TagSpec(**vars(spec) | {"facet": spec.facet or facet}) for spec in specs] if facet else specs


def _listed(cell: str, separator: str) -> list[Any]:
    """A JSON array is for items that hold the separator. `[untitled]` is none, and stays an item."""
    if cell.startswith(('["', "[{")):
        with suppress(ValueError):
            return list(json.loads(cell))
    return [item.strip() for item in re.split(f"{re.escape(separator)}|\n", cell) if item.strip()]


def cell_of(items: list[Any]) -> str:
    """What `_listed` reads back under the default separator."""
    plain = all(isinstance(item, str) and item == item.strip() and not _SYNTAX.search(item) for item in items)
    return "; ".join(items) if plain else json.dumps(items, ensure_ascii=False)

"""A collection laid out in two dimensions."""

from datetime import datetime

from pydantic import ConfigDict

from deeptag.core.fields import Record, Request, Text
from deeptag.core.filters import Filter


class MapRequest(Request):
    model_config = ConfigDict(json_schema_extra={"examples": [{"filter": {"tags": ["Stupa"]}}]})

    model: Text | None = None
    """One of the collection's backbones; its first if omitted."""
    filter: Filter | None = None


class Map(Record):
    id: int
    collection: str
    model: str
    filter: Filter | None
    created_at: datetime


class MapResult(Record):
    map_id: int


class MapPoints(Map):
    """In columns, by rising id. Images that were added after the map was made are not on it."""

    ids: list[int]
    x: list[int]
    """From 0 to 65,535, like `y`."""
    y: list[int]
    clusters: list[int] | None
    """If a run was named: each image's cluster in it, or 0."""

"""What the client's parts share."""

from collections.abc import Mapping, Sequence
from typing import Any

from deeptag.client.connection import Connection, route
from deeptag.core.filters import Filter
from deeptag.core.tags import TagSpec

FilterLike = Filter | Mapping[str, Any]
Tags = Sequence[str | TagSpec]


class Calls:
    _connection: Connection


def in_collection(collection: str, *parts: str | int) -> str:
    return route("collections", collection, *parts)

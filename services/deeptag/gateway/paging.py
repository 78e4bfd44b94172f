"""Pages of a list that is already in memory."""

import itertools
from collections.abc import Callable, Sequence

from deeptag.core.fields import Item, Page
from deeptag.storage.statements import cursor_numbers


def paged(
    items: Sequence[Item], cursor: str | None, limit: int, keep: Callable[[Item], bool] = lambda item: True
) -> Page[Item]:
    """The cursor is a place in the whole list, so an item that stops being kept does not shift the next page."""
    (start,) = cursor_numbers(cursor or "0")
    kept = list(
        itertools.islice((place for place in range(start, len(items)) if keep(items[place])), limit + 1)
    )
    return Page(
        items=[items[place] for place in kept[:limit]],
        next_cursor=str(kept[-1]) if len(kept) > limit else None,
    )

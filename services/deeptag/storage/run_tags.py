"""How many members of each cluster have each tag. A process counts them once, and then follows the edits."""

from collections import Counter

import numpy as np
import sqlalchemy as sa

from deeptag.core.clustering import Run
from deeptag.storage import runs
from deeptag.storage.catalogue import View
from deeptag.storage.memory import Memory
from deeptag.storage.statements import among
from deeptag.storage.tables import changes, image_tags, run_members, tag_edits

Uses = Counter[tuple[int, int]]
"""By tag id and cluster."""

_MOST_FOLLOWED = 5000
_KEPT = Memory[tuple[int, Uses]](16)
"""The change up to which they were counted, and the uses by all members."""


def uses(view: View, run: Run) -> Uses:
    kept = _KEPT.get(runs.identity_of(run))
    every = _followed(view, run, *kept) if kept else None
    every = _counted(view, run, image_tags) if every is None else every
    _KEPT.put(runs.identity_of(run), (view.last_change, every))
    if view.scope.sees_restricted:
        return every
    return every - _counted(view, run, image_tags, run_members.c.image_id.in_(view.restricted))


def _followed(view: View, run: Run, change: int, before: Uses) -> Uses | None:
    """None if they must be counted again. A deleted image takes its history with it."""
    log = sa.select(changes.c.image_id, changes.c.kind).where(
        changes.c.collection_id == view.id, changes.c.number > change
    )
    rows = view.connection.execute(log.limit(_MOST_FOLLOWED)).all()
    if change > view.last_change or len(rows) == _MOST_FOLLOWED or any(row.kind == "deleted" for row in rows):
        return None
    since = (among(tag_edits.c.image_id, {row.image_id for row in rows}), tag_edits.c.change > change)
    given, taken = (
        _counted(view, run, tag_edits, *since, tag_edits.c.added == added) if rows else Uses()
        for added in (True, False)
    )
    return before + given - taken


def _counted(view: View, run: Run, links: sa.Table, *conditions: sa.ColumnElement[bool]) -> Uses:
    joined = links.c.image_id == run_members.c.image_id
    pairs, counts = np.unique(
        runs.with_their_clusters(view, run, links.c.tag_id, joined, *conditions), return_counts=True
    )
    return Uses(
        {divmod(pair, run.k + 1): count for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True)}
    )

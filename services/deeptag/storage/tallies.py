"""How many images of a run were judged in each way. Kept beside the verdicts, so that a report reads none of them.

Whatever writes or deletes verdicts does so inside `keeping`. A run that has no tally yet is counted when asked.
"""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import sqlalchemy as sa

from deeptag.core.reviews import Outcome, Reason
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.judging import OUTCOME, REASON
from deeptag.storage.statements import among, json_list, upsert_all
from deeptag.storage.tables.workbench import review_tallies, verdicts


class Way(NamedTuple):
    cluster: int
    outcome: Outcome
    reason: Reason | None
    verdicts: frozenset[tuple[str, int, Reason | None]]
    """Each with its reviewer and round. One without a reason accepts."""


Tally = Counter[Way]


def of_all(view: View, run_id: int) -> Tally:
    """With the images that the caller may not see."""
    stored = _stored(view, run_id)
    return _counted(view, run_id) if stored is None else stored


def of_visible(view: View, run_id: int) -> Tally:
    every = of_all(view, run_id)
    if view.scope.sees_restricted or not every:
        return every
    return every - _counted(view, run_id, verdicts.c.image_id.in_(view.restricted))


@contextmanager
def keeping(edit: Edit, run_id: int, image_ids: Collection[int]) -> Iterator[None]:
    """Around a change to the verdicts on these images."""
    these = among(verdicts.c.image_id, image_ids)
    if edit.connection.scalar(sa.select(sa.exists().where(review_tallies.c.run_id == run_id))):
        before = _counted(edit, run_id, these)
        yield
        after = _counted(edit, run_id, these)
        clusters = {way.cluster for way in (*before, *after)}
        _store(edit, run_id, clusters, (_stored(edit, run_id, clusters) or Tally()) + after - before)
    else:
        yield
        recount(edit, run_id)


def recount(edit: Edit, run_id: int) -> None:
    """For a run that has no tally."""
    every = _counted(edit, run_id)
    _store(edit, run_id, {way.cluster for way in every}, every)


def forget(edit: Edit, image_id: int) -> None:
    """Deletes the verdicts on an image that is about to go."""
    own = verdicts.c.image_id == image_id
    for run_id in edit.connection.scalars(sa.select(verdicts.c.run_id).where(own).distinct()).all():
        with keeping(edit, run_id, [image_id]):
            edit.connection.execute(verdicts.delete().where(verdicts.c.run_id == run_id, own))


def _counted(view: View, run_id: int, *conditions: sa.ColumnElement[bool]) -> Tally:
    given = sa.cast(json_list(verdicts.c.reviewer, verdicts.c.round, verdicts.c.reason), sa.Text)
    facts = (sa.func.min(verdicts.c.cluster), OUTCOME, REASON, given)
    each = sa.select(*(fact.label(name) for fact, name in zip(facts, Way._fields, strict=True)))
    ways = each.where(verdicts.c.run_id == run_id, *conditions).group_by(verdicts.c.image_id).subquery()
    rows = view.connection.execute(sa.select(*ways.c, sa.func.count()).group_by(*ways.c))
    return _tally((*row[:3], json.loads(row[3]), row[4]) for row in rows)


def _stored(view: View, run_id: int, clusters: Collection[int] | None = None) -> Tally | None:
    query = sa.select(review_tallies.c.tally).where(review_tallies.c.run_id == run_id)
    query = query if clusters is None else query.where(review_tallies.c.cluster.in_(clusters))
    found = view.connection.scalars(query).all()
    return _tally(row for rows in found for row in rows) if found else None


def _store(edit: Edit, run_id: int, clusters: Collection[int], tally: Tally) -> None:
    lists: dict[int, list[Any]] = {cluster: [] for cluster in clusters}
    for way, count in tally.items():
        lists[way.cluster].append([*way[:3], list(way.verdicts), count])
    rows = [{"run_id": run_id, "cluster": cluster, "tally": own} for cluster, own in lists.items()]
    upsert_all(edit.connection, review_tallies, rows)


def _tally(rows: Iterable[Any]) -> Tally:
    tally = Tally()
    for cluster, outcome, reason, given, count in rows:
        tally[Way(cluster, outcome, reason, frozenset(map(tuple, given)))] += count
    return tally

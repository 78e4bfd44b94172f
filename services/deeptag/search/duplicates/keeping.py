"""Keeping reports in step with their collections. A change costs only the pictures that are linked to it."""

import bisect
import threading
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from deeptag.search.duplicates import decisions, records
from deeptag.search.duplicates.report import Report, place_of, report_of
from deeptag.storage import images, tables
from deeptag.storage.catalogue import View
from deeptag.storage.memory import Memory

_REPORTS_KEPT = 4
# Past this many images or pictures, the whole report is made again.
_MOST_MENDED = 4000
_LINKS = (tables.matches, tables.decisions)


@dataclass(frozen=True)
class _State:
    """What a report rests on besides the images, whose changes are logged."""

    matches: int
    last_decision: int
    preferred: dict[int, tuple[datetime, str]]


@dataclass(frozen=True)
class _Kept:
    report: Report
    changes: tuple[int, int]
    state: _State


class Reports:
    def __init__(self) -> None:
        self._kept = Memory[_Kept](_REPORTS_KEPT)
        self._lock = threading.Lock()

    def of(self, view: View, other: View) -> Report:
        """At least as recent as the views."""
        key, changes = (view.id, other.id, view.scope.sees_restricted), (view.last_change, other.last_change)
        with self._lock:
            kept = self._kept.get(key)
            if kept is None or kept.changes < changes:
                state = _state(view, other)
                mended = _mended(view, kept, state) if kept and view.id == other.id else None
                kept = _Kept(mended or report_of(view, other), changes, state)
            return self._kept.put(key, kept).report


def _state(view: View, other: View) -> _State:
    last = view.connection.scalar(sa.select(sa.func.max(tables.decisions.c.id)).where(_decided_in(view)))
    return _State(records.match_count(view), last or 0, decisions.preferred(view, other))


def _decided_in(view: View) -> sa.ColumnElement[bool]:
    return (tables.decisions.c.collection_a == view.id) & (tables.decisions.c.collection_b == view.id)


def _mended(view: View, kept: _Kept, state: _State) -> Report | None:
    # Another collection's sweep can match pictures of this one, and leaves no trace in its log.
    touched = _touched(view, kept, state) if state.matches == kept.state.matches else None
    stale = None if touched is None else _with_all_linked(view, touched)
    if stale is None:
        return None
    if not stale:
        return kept.report
    fresh = report_of(view, view, stale)
    pairs = [pair for pair in kept.report.pairs if pair.a.sha256 not in stale]
    groups = [group for group in kept.report.groups if group.members[0].sha256 not in stale]
    for pair in fresh.pairs:
        bisect.insort(pairs, pair, key=place_of)
    for group in fresh.groups:
        bisect.insort(groups, group, key=lambda one: one.members[0].id)
    return Report(pairs, groups)


def _touched(view: View, kept: _Kept, state: _State) -> set[str] | None:
    """The pictures that changed images have or had, and those of new decisions."""
    log = tables.changes.c
    since = sa.select(log.image_id).where(log.collection_id == view.id, log.number > kept.changes[0])
    changed = view.connection.scalars(since.limit(_MOST_MENDED + 1)).all()
    if len(changed) > _MOST_MENDED:
        return None
    image_ids = {
        *changed,
        *(image_id for image_id, _ in kept.state.preferred.items() ^ state.preferred.items()),
    }
    contents = {picture.sha256 for picture in images.pictures_by_id(view, image_ids).values()}
    for pair in kept.report.pairs if image_ids else ():
        if pair.a.id in image_ids or pair.b.id in image_ids:
            contents |= {pair.a.sha256, pair.b.sha256}
    for group in kept.report.groups if image_ids else ():
        contents.update(member.sha256 for member in group.members if member.id in image_ids)
    made = tables.decisions.c
    new = sa.select(made.sha256_a).where(_decided_in(view), made.id > kept.state.last_decision)
    return set(filter(None, [*contents, *view.connection.scalars(new)]))


def _with_all_linked(view: View, contents: set[str]) -> set[str] | None:
    found, newest = set(contents), contents
    while newest:
        if len(found) > _MOST_MENDED:
            return None
        queries = (
            sa.select(table.c.sha256_a, table.c.sha256_b).where(
                table.c.sha256_a.in_(newest) | table.c.sha256_b.in_(newest)
            )
            for table in _LINKS
        )
        newest = {end for query in queries for link in view.connection.execute(query) for end in link} - found
        found |= newest
    return found

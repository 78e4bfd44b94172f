"""A large index answers from the moment that it has the rows, and faster once they are sorted into cells."""

import math
import time
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import BinaryIO

import faiss
import numpy as np

from deeptag.core.arrays import Ids, Vectors
from deeptag.search.large.partition import Checkpoint, Partition
from deeptag.search.large.probing import Effort, Probe, Selection
from deeptag.search.large.recall import measured_effort
from deeptag.search.large.rows import Rows

MAGIC = b"DeepTag large 2\n"

# Scoring so many takes about a third of a millisecond.
_NUMBERS_WORTH_A_SCAN = 750_000
_GROWTH_TO_RETRAIN = 1.5
_CHANGE_TO_MEASURE = 0.1
# Later rows that lie this much farther from their centres show that the collection has drifted.
_DRIFT = 1.15
_SELECTIONS_KEPT = 16
_QUIET_SECONDS = 10
_CORES = faiss.omp_get_max_threads()


@dataclass(frozen=True)
class _Tuned:
    partition: Partition
    effort: Effort | None
    measured_at: int
    """The rows' `_changes` then."""


@dataclass(frozen=True)
class _Selections:
    """Made once for each state of the index, and for each array of ids that is passed again."""

    everything: Selection
    by_identity: dict[int, tuple[Ids, Selection]] = field(default_factory=dict)

    def of(self, among: Ids | None) -> Selection:
        if among is None:
            return self.everything
        if kept := self.by_identity.get(id(among)):
            return kept[1]
        rows = self.everything.rows
        made = Selection(rows, self.everything.partition, rows.of(among))
        if not among.flags.writeable:
            if len(self.by_identity) >= _SELECTIONS_KEPT:
                self.by_identity.clear()
            self.by_identity[id(among)] = among, made
        return made


class LargeIndex:
    def __init__(self, rows: Rows, tuned: _Tuned | None = None) -> None:
        self._rows = rows
        self._tuned = tuned
        self._selections: _Selections | None = None
        self._searched_at = -math.inf

    @classmethod
    def empty(cls, dimension: int, scratch: Path) -> "LargeIndex":
        return cls(Rows.empty(dimension, scratch))

    @classmethod
    def read(cls, file: BinaryIO, scratch: Path) -> "LargeIndex":
        """From after the `MAGIC`. The rows stay in the file."""
        tuned = None
        if measured_at := int(np.load(file)):
            effort = np.load(file)
            tuned = _Tuned(Partition.read(file), Effort(*effort) if len(effort) else None, measured_at)
        return cls(Rows.read(file, scratch), tuned)

    def write(self, file: BinaryIO) -> None:
        tuned = self._tuned
        file.write(MAGIC)
        np.save(file, np.array(tuned.measured_at if tuned else 0))
        if tuned:
            np.save(file, np.array(astuple(tuned.effort) if tuned.effort else ()))
            tuned.partition.write(file)
        self._rows.write(file)

    def copy(self) -> "LargeIndex":
        """For reading only. It costs nothing."""
        return LargeIndex(self._rows, self._tuned)

    def __len__(self) -> int:
        return self._rows.living

    def add(self, image_ids: Ids, vectors: Vectors) -> None:
        self._rows = self._rows.with_added(image_ids, vectors)

    def remove(self, image_ids: Sequence[int]) -> None:
        if image_ids:
            self._rows = self._rows.without(np.array(image_ids, np.int64))

    def search(self, queries: Vectors, k: int, among: Ids | None) -> tuple[Vectors, Ids]:
        """For unit queries."""
        self._searched_at = time.monotonic()
        tuned, rows = self._tuned, self._rows
        if tuned is None or tuned.effort is None:
            members = np.flatnonzero(rows.alive) if among is None else rows.of(among)
            cosines, found = rows.scan(queries, k, members)
            return cosines, rows.image_ids[found]
        selection = self._selected(rows, tuned.partition, among)
        if len(selection) * rows.dimension <= _NUMBERS_WORTH_A_SCAN:
            cosines, found = rows.scan(queries, k, selection.members())
        else:
            faiss.omp_set_num_threads(1)
            answers = [Probe(selection, query, k, tuned.effort).run() for query in queries]
            cosines, found = map(np.array, zip(*answers, strict=True))
        return cosines, rows.image_ids[found]

    @property
    def mostly_deleted(self) -> bool:
        return 2 * self._rows.living < len(self._rows)

    @property
    def can_improve(self) -> bool:
        tuned, rows = self._tuned, self._rows
        if self.mostly_deleted:
            return False
        return (
            tuned is None
            or (len(rows) - len(tuned.partition)) * rows.dimension > _NUMBERS_WORTH_A_SCAN
            or _needs_measuring(tuned, rows)
        )

    def improve(self, stop_check: Checkpoint, *, in_company: bool = False) -> bool:
        """Searches and writes go on meanwhile. True if it found new centres.

        It takes half the cores when it is `in_company` of other work or is being searched, and otherwise all.
        """
        tuned, rows = self._tuned, self._rows

        def checkpoint() -> None:
            stop_check()
            shares = in_company or time.monotonic() < self._searched_at + _QUIET_SECONDS
            faiss.omp_set_num_threads(max(_CORES // 2, 1) if shares else _CORES)  # For this thread.

        if tuned and len(rows) < _GROWTH_TO_RETRAIN * tuned.partition.trained_on:
            partition = tuned.partition.extended(rows, checkpoint)
            self._tuned = _Tuned(partition, tuned.effort, tuned.measured_at)
            if not _needs_measuring(tuned, rows):
                return False
            if not _has_drifted(partition):
                self._tuned = _Tuned(partition, measured_effort(rows, partition, checkpoint), _changes(rows))
                return False
        partition = Partition.trained(rows, checkpoint)
        self._tuned = _Tuned(partition, measured_effort(rows, partition, checkpoint), _changes(rows))
        return True

    def _selected(self, rows: Rows, partition: Partition, among: Ids | None) -> Selection:
        kept = self._selections
        if kept is None or kept.everything.rows is not rows or kept.everything.partition is not partition:
            kept = self._selections = _Selections(Selection(rows, partition))
        return kept.of(among)


def _changes(rows: Rows) -> int:
    """Additions and deletions so far."""
    return 2 * len(rows) - rows.living


def _needs_measuring(tuned: _Tuned, rows: Rows) -> bool:
    return _changes(rows) - tuned.measured_at > _CHANGE_TO_MEASURE * rows.living


def _has_drifted(partition: Partition) -> bool:
    later = partition.radii[partition.trained_on :]
    enough = len(later) > _CHANGE_TO_MEASURE / 2 * partition.trained_on
    return enough and float(later.mean()) > _DRIFT * partition.usual_radius

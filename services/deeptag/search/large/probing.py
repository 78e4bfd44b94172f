"""One search of a large index, which goes on for as long as what it finds suggests that there is more."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import faiss
import numpy as np

from deeptag.core.arrays import Ids, Vectors
from deeptag.search.large.partition import Partition
from deeptag.search.large.rows import Rows

USUAL_K = 10

# Look at this many times the cells that it took to find the best so far.
_PATIENCE = 3
# Score every row whose estimate is within this many standard deviations of the best.
_DOUBT = 2.5
_CODES_READ_FOR_A_ROW_SCORED = 30
_UNBEATABLE = 1 - 1e-6


@dataclass(frozen=True)
class Effort:
    """What a search for the ten nearest starts with."""

    cells: int
    shortlist: int


@dataclass(frozen=True)
class Selection:
    """The rows that a search may return: the `chosen` ones, or else all that are alive."""

    rows: Rows
    partition: Partition
    chosen: Ids | None = None

    def __len__(self) -> int:
        return self.rows.living if self.chosen is None else len(self.chosen)

    def members(self) -> Ids:
        return np.flatnonzero(self.rows.alive) if self.chosen is None else self.chosen

    @cached_property
    def recent(self) -> Ids:
        """Those that are in no cell yet."""
        start = len(self.partition)
        if self.chosen is None:
            return start + np.flatnonzero(self.rows.alive[start:])
        return self.chosen[self.chosen >= start]

    @cached_property
    def sizes(self) -> Ids:
        """How many of them each cell has. Deleted rows may count."""
        if self.chosen is None:
            return self.partition.sizes
        cells = self.partition.cells[self.chosen[: len(self.chosen) - len(self.recent)]]
        return np.bincount(cells, minlength=len(self.partition.centres))

    @cached_property
    def selector(self) -> Any:
        if len(self) == len(self.rows):
            return None
        allowed = self.rows.alive
        if self.chosen is not None:
            allowed = np.zeros_like(allowed)
            allowed[self.chosen] = True
        return faiss.IDSelectorBitmap(np.packbits(allowed, bitorder="little"))


class Probe:
    def __init__(self, selection: Selection, query: Vectors, k: int, effort: Effort) -> None:
        self._selection = selection
        self._partition = partition = selection.partition
        self._query = query
        self._rotated = partition.rotation.apply(query[None])
        self._k = k
        self._effort = effort
        self._squares = partition.squared_distances(query)
        by_distance = np.argsort(self._squares)
        self._cells = by_distance[selection.sizes[by_distance] > 0]
        self._cosines, self._rows = np.empty(0, np.float32), np.empty(0, np.int64)
        self.shortlist = max(effort.shortlist, 4 * k)
        """As long as it had to grow."""

    def run(self) -> tuple[Vectors, Ids]:
        """The cosines and rows of the best, in no order."""
        if len(self._selection.recent):
            self._keep_best(self._selection.recent)
        done, wanted = 0, self._first_cells()
        while done < min(wanted, len(self._cells)):
            if not self._search(self._cells[done:wanted]):
                cosines, rows = self._selection.rows.scan(
                    self._query[None], self._k, self._selection.members()
                )
                return cosines[0], rows[0]
            done, wanted = wanted, self._cells_wanted(wanted)
        return self._cosines, self._rows

    def _first_cells(self) -> int:
        """More for a longer answer, and where a filter has thinned the cells near the query."""
        cells = self._effort.cells * math.sqrt(max(self._k / USUAL_K, 1))
        if self._selection.chosen is not None:
            usual_rows = cells * len(self._partition) / len(self._partition.centres)
            as_many = np.searchsorted(self._selection.sizes[self._cells].cumsum(), usual_rows) + 1
            cells = max(cells, math.sqrt(cells * as_many))
        return math.ceil(cells)

    def _cells_wanted(self, done: int) -> int:
        if len(self._rows) < self._k:
            return _PATIENCE * done
        if self._cosines.min() >= _UNBEATABLE or not len(rows := self._best_in_cells()):
            return done
        farthest = self._squares[self._partition.cells[rows]].max()
        wanted = _PATIENCE * int(np.count_nonzero(self._squares[self._cells[:done]] <= farthest))
        return done if wanted <= done else max(wanted, 3 * done // 2)

    def _search(self, cells: Ids) -> bool:
        """False if it is quicker to score the whole selection."""
        codes = int(self._partition.sizes[cells].sum())
        squares, scored = self._squares[cells], 0
        while codes / _CODES_READ_FOR_A_ROW_SCORED + 4 * self.shortlist < len(self._selection):
            rows, others = self._partition.likeliest(
                self._rotated, cells, squares, self.shortlist, self._selection.selector
            )
            # Equal estimates may change places when the list grows, so the earlier ones are scored again.
            self._keep_best(np.setdiff1d(rows, self._rows, assume_unique=True) if scored else rows)
            if others == -math.inf or self._out_of_reach(others):
                return True
            scored, self.shortlist = len(rows), 4 * self.shortlist
        return False

    def _out_of_reach(self, estimate: float) -> bool:
        partition, rows = self._partition, self._best_in_cells()
        spread = math.sqrt(self._squares[self._cells[0]]) * partition.usual_radius
        if len(rows):
            spreads = np.sqrt(self._squares[partition.cells[rows]]) * partition.radii[rows]
            spread = max(spread, float(spreads.sum()) / len(rows))
        to_beat = float(self._cosines.min())
        return to_beat >= _UNBEATABLE or estimate + _DOUBT * partition.error(spread) < to_beat

    def _best_in_cells(self) -> Ids:
        return self._rows[self._rows < len(self._partition)]

    def _keep_best(self, rows: Ids) -> None:
        rows = np.sort(rows)
        cosines = np.concatenate([self._cosines, self._selection.rows.cosines(self._query, rows)])
        kept = np.argpartition(cosines, -self._k)[-self._k :] if len(cosines) > self._k else slice(None)
        self._cosines, self._rows = cosines[kept], np.concatenate([self._rows, rows])[kept]

"""One search of a large index, which goes on for as long as what it finds suggests that there is more."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from deeptag.core.arrays import Ids, Vectors
from deeptag.search.large.partition import Partition
from deeptag.search.large.rows import Rows

USUAL_K = 10

# Look at this many times the cells that it took to find the best so far.
_PATIENCE = 3
# Score every row whose estimate is within this many standard deviations of the best.
_DOUBT = 2.75
_ROUNDING = 1e-5
_SHORTLIST = 128
_CODES_READ_FOR_A_ROW_SCORED = 30
_UNBEATABLE = 1 - 1e-6


@dataclass(frozen=True)
class Effort:
    """The farther a query's neighbours are, the more cells they are spread over."""

    cosines: NDArray[np.float64]
    """Of the last hit, ascending."""
    cells: NDArray[np.float64]
    """How many of the nearest cells to search, for each of those."""

    def cells_for(self, cosine: float) -> int:
        return math.ceil(np.interp(cosine, self.cosines, self.cells))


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
        by_distance = self._squares.argsort()
        self._cells = by_distance[selection.sizes[by_distance] > 0]
        self._shortlist = max(_SHORTLIST, 4 * k)
        self._cosines, self._rows = np.empty(0, np.float32), np.empty(0, np.int64)
        self._to_beat = -math.inf

    def run(self) -> tuple[Vectors, Ids]:
        """The cosines and rows of the best, in no order."""
        self._score(self._selection.recent)
        done, wanted = 0, self._first_cells()
        while done < min(wanted, len(self._cells)):
            if not self._search(self._cells[done:wanted]):
                everything = self._selection.members()
                cosines, rows = self._selection.rows.scan(self._query[None], self._k, everything)
                return cosines[0], rows[0]
            done, wanted = wanted, self._cells_wanted(wanted)
        return self._cosines, self._rows

    def _first_cells(self) -> int:
        """More for a longer answer, and where a filter has thinned the cells near the query."""
        cells = float(self._effort.cells[-1]) * math.sqrt(max(self._k / USUAL_K, 1))
        if self._selection.chosen is not None:
            usual_rows = cells * len(self._partition) / len(self._partition.centres)
            as_many = np.searchsorted(self._selection.sizes[self._cells].cumsum(), usual_rows) + 1
            cells = max(cells, math.sqrt(cells * as_many))
        return math.ceil(cells)

    def _cells_wanted(self, done: int) -> int:
        if len(self._rows) < self._k:
            return _PATIENCE * done
        if self._to_beat >= _UNBEATABLE:
            return done
        squares, held = self._squares[self._cells], self._partition.cells[self._best_in_cells()]
        took = int(squares.searchsorted(self._squares[held].max(initial=0), side="right"))
        wanted = max(_PATIENCE * took, self._effort.cells_for(self._to_beat))
        # In steps, since a better hit on the way may make the rest needless.
        return done if wanted <= done else min(max(wanted, 3 * done // 2), 8 * done)

    def _search(self, cells: Ids) -> bool:
        """False if it is quicker to score the whole selection."""
        cost = self._partition.sizes[cells].sum() / _CODES_READ_FOR_A_ROW_SCORED
        squares, earlier = self._squares[cells], None
        # A longer list costs less than reading many codes again.
        self._shortlist = max(self._shortlist, int(self._selection.sizes[cells].sum()) // 100)
        while cost + 4 * self._shortlist < len(self._selection):
            listed, estimates = self._partition.likeliest(
                self._rotated, cells, squares, self._shortlist, self._selection.selector
            )
            # Equal estimates may change places when the list grows.
            fresh = slice(None) if earlier is None else ~np.isin(listed, earlier)
            least = self._score_within_reach(listed[fresh], estimates[fresh])
            if len(listed) < self._shortlist or estimates[-1] < least:
                return True
            earlier, self._shortlist = listed, 6 * self._shortlist
        return False

    def _score_within_reach(self, rows: Ids, estimates: Vectors) -> float:
        """Best estimate first. Returns the least estimate with which a row may still be among the best."""
        done = 0 if len(self._rows) == self._k else 3 * self._k
        self._score(rows[:done])
        margin = self._margin()
        while within := np.count_nonzero(estimates[done : 8 * done + _SHORTLIST] >= self._to_beat - margin):
            self._score(rows[done : done + within])
            done += int(within)
        return math.inf if self._to_beat >= _UNBEATABLE else self._to_beat - margin

    def _margin(self) -> float:
        partition, rows = self._partition, self._best_in_cells()
        spreads = np.sqrt(self._squares[partition.cells[rows]]) @ partition.radii[rows] / max(len(rows), 1)
        # Copies of one vector sit on their centre, and say nothing about the error of other rows.
        usual = math.sqrt(self._squares[self._cells[0]]) * partition.usual_radius
        return _DOUBT * partition.error(max(float(spreads), usual)) + _ROUNDING

    def _best_in_cells(self) -> Ids:
        return self._rows[self._rows < len(self._partition)]

    def _score(self, rows: Ids) -> None:
        if len(rows):
            rows = np.sort(rows)
            cosines = np.concatenate([self._cosines, self._selection.rows.cosines(self._query, rows)])
            kept = cosines.argsort()[-self._k :]
            self._cosines, self._rows = cosines[kept], np.concatenate([self._rows, rows])[kept]
            self._to_beat = float(self._cosines[0]) if len(kept) == self._k else -math.inf

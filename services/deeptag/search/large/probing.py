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
_DOUBT = 2.5
_ROUNDING = 1e-5
_SHORTLIST = 96
_CODES_A_PLACE_IN_THE_LIST = 70
_LIST_GROWTH = 3
_CODES_READ_FOR_A_ROW_SCORED = 30
_UNBEATABLE = 1 - 1e-6
_NO_COSINES, _NO_ROWS = np.empty(0, np.float32), np.empty(0, np.int64)


@dataclass(frozen=True)
class Effort:
    """The farther a query's neighbours are, the more cells they are spread over."""

    cosines: NDArray[np.float64]
    """Of the last hit, ascending."""
    cells: NDArray[np.float64]
    """How many of the nearest cells to search, for each of those."""

    def cells_for(self, cosine: float) -> int:
        return self._by_hundredth[max(round(100 * cosine), 0)]

    @cached_property
    def _by_hundredth(self) -> list[int]:
        return [math.ceil(cells) for cells in np.interp(np.arange(101) / 100, self.cosines, self.cells)]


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
    """Each step is a handful of calls to NumPy, whose number matters more than the size of their arrays."""

    def __init__(self, selection: Selection, query: Vectors, k: int, effort: Effort) -> None:
        self._selection = selection
        self._partition = partition = selection.partition
        self._query = query
        self._rotated = partition.rotated(query)
        self._k = k
        self._effort = effort
        self._squares = partition.squared_distances(query)
        self._cells = self._squares.argsort()
        if selection.chosen is not None:
            self._cells = self._cells[selection.sizes[self._cells] > 0]
        self._rising_squares = self._squares[self._cells]
        self._nearest = math.sqrt(self._rising_squares[0]) if len(self._cells) else 0
        self._shortlist = max(_SHORTLIST, 4 * k)
        self._cosines, self._rows = _NO_COSINES, _NO_ROWS
        # Of the best so far: the last one's cosine, how far below it an estimate has no chance, and the cells
        # that it took to find them.
        self._to_beat, self._margin, self._took = -math.inf, 0.0, 0

    def run(self) -> tuple[Vectors, Ids]:
        """The cosines and rows of the best, in no order."""
        self._score(self._selection.recent)
        done, wanted = 0, self._first_cells()
        while done < min(wanted, len(self._cells)):
            if not self._search(slice(done, wanted)):
                everything = self._selection.members()
                cosines, rows = self._selection.rows.scan(self._query[None], self._k, everything)
                return cosines[0], rows[0]
            done, wanted = wanted, self._cells_wanted(wanted)
        return self._cosines, self._rows

    def _first_cells(self) -> int:
        """For hits as near as the nearest centre. More for a longer answer, or where a filter thins the cells."""
        cells = self._effort.cells_for(1 - self._nearest**2 / 2) * math.sqrt(max(self._k / USUAL_K, 1))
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
        wanted = max(_PATIENCE * self._took, self._effort.cells_for(self._to_beat))
        # In steps, since a better hit on the way may make the rest needless.
        return done if wanted <= done else min(max(wanted, 3 * done // 2), 8 * done)

    def _search(self, places: slice) -> bool:
        """False if it is quicker to score the whole selection."""
        cells, squares, earlier = self._cells[places], self._rising_squares[places], None
        codes = allowed = sum(self._partition.sizes[cells].tolist())
        if self._selection.chosen is not None:
            allowed = int(self._selection.sizes[cells].sum())
        # A longer list costs less than reading many codes again.
        self._shortlist = max(self._shortlist, allowed // _CODES_A_PLACE_IN_THE_LIST)
        while codes / _CODES_READ_FOR_A_ROW_SCORED + 4 * self._shortlist < len(self._selection):
            listed, squared = self._partition.likeliest(
                self._rotated, cells, squares, self._shortlist, self._selection.selector
            )
            # Equal estimates may change places when the list grows.
            fresh = slice(None) if earlier is None else ~np.isin(listed, earlier)
            self._score_within_reach(listed[fresh], squared[fresh])
            if len(listed) < self._shortlist or self._to_beat >= _UNBEATABLE or squared[-1] > self._reach():
                return True
            earlier, self._shortlist = listed, _LIST_GROWTH * self._shortlist
        return False

    def _score_within_reach(self, rows: Ids, estimates: Vectors) -> None:
        """The estimates are of squared distances, and rise."""
        done = 0 if len(self._rows) == self._k else 4 * self._k
        self._score(rows[:done])
        while done < (end := min(int(estimates.searchsorted(self._reach(), "right")), 8 * done + _SHORTLIST)):
            self._score(rows[done:end])
            done = end

    def _reach(self) -> float:
        """The largest estimate with which a row may still be among the best."""
        return 2 - 2 * (self._to_beat - self._margin)

    def _score(self, rows: Ids) -> None:
        if not len(rows):
            return
        rows = np.sort(rows)
        cosines = self._selection.rows.cosines(self._query, rows)
        if len(self._rows):
            if cosines.max() <= self._to_beat:
                return
            cosines, rows = np.concatenate([self._cosines, cosines]), np.concatenate([self._rows, rows])
        kept = cosines.argsort()[-self._k :]
        self._cosines, self._rows = cosines[kept], rows[kept]
        if len(kept) == self._k:
            self._take_stock()

    def _take_stock(self) -> None:
        partition, rows = self._partition, self._rows
        if len(self._selection.recent):
            rows = rows[rows < len(partition)]
        squares = self._squares[partition.cells[rows]]
        spread = float(np.sqrt(squares) @ partition.radii[rows]) / max(len(rows), 1)
        self._to_beat = float(self._cosines[0])
        # Copies of one vector sit on their centre, and say nothing about the error of other rows.
        self._margin = (
            _DOUBT * partition.error(max(spread, self._nearest * partition.usual_radius)) + _ROUNDING
        )
        self._took = int(self._rising_squares.searchsorted(max(squares.tolist(), default=0), "right"))

"""The vectors of a large index, as 16-bit integers in mapped files that only ever grow at their end."""

import mmap
import tempfile
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from deeptag.core.arrays import Ids, Vectors

Integers = NDArray[np.int16]

# Few enough to stay in the processor's cache between being converted and being multiplied.
_NUMBERS_AT_ONCE = 100_000
_ROWS_RANKED_AT_ONCE = 16_384


class _GrowingFile:
    def __init__(self, scratch: Path, dimension: int) -> None:
        self._file = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._mapped: Integers = np.empty((0, dimension), np.int16)

    def put(self, start: int, rows: Integers) -> Integers:
        """Returns all rows so far. Not written through the map, where a full disk would end the process."""
        end, row_bytes = start + len(rows), rows[0].nbytes
        self._file.seek(start * row_bytes)
        self._file.write(rows.data)
        self._file.flush()
        if end > len(self._mapped):
            self._file.truncate(2 * end * row_bytes)
            self._mapped = _mapped(self._file, 0, 2 * end, rows.shape[1])
        return self._mapped[:end]


def _mapped(file: BinaryIO, offset: int, count: int, dimension: int) -> Integers:
    pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return np.frombuffer(pages, np.int16, count * dimension, offset).reshape(count, dimension)


@dataclass(frozen=True)
class Rows:
    """A change gives new `Rows` and leaves these as they were, so training and saving need no lock."""

    saved: Integers
    """The first rows, which lie in a snapshot."""
    added: Integers
    file: _GrowingFile
    image_ids: Ids
    scales: Vectors
    """What brings each row to length one."""
    alive: NDArray[np.bool_]

    @classmethod
    def empty(cls, dimension: int, scratch: Path) -> "Rows":
        none = np.empty((0, dimension), np.int16)
        about = np.empty(0, np.int64), np.empty(0, np.float32), np.empty(0, np.bool_)
        return cls(none, none, _GrowingFile(scratch, dimension), *about)

    @classmethod
    def read(cls, file: BinaryIO, scratch: Path) -> "Rows":
        dimension, image_ids, scales, alive = (np.load(file) for _ in range(4))
        saved = _mapped(file, _page_after(file), len(image_ids), int(dimension))
        empty = cls.empty(int(dimension), scratch)
        return replace(empty, saved=saved, image_ids=image_ids, scales=scales, alive=alive)

    def write(self, file: BinaryIO) -> None:
        for array in (np.array(self.dimension), self.image_ids, self.scales, self.alive):
            np.save(file, array)
        file.seek(_page_after(file))
        file.write(self.saved.data)
        file.write(self.added.data)

    def __len__(self) -> int:
        """Deleted rows count too."""
        return len(self.image_ids)

    @property
    def dimension(self) -> int:
        return int(self.saved.shape[1])

    @cached_property
    def living(self) -> int:
        return int(np.count_nonzero(self.alive))

    def with_added(self, image_ids: Ids, vectors: Vectors) -> "Rows":
        # Each row uses the whole range, which keeps a cosine to about 1e-5; float16 would give 1e-4.
        peaks = np.maximum(vectors.max(axis=1), -vectors.min(axis=1))
        whole = vectors / np.where(peaks > 0, peaks, 1)[:, None]
        whole *= np.iinfo(np.int16).max
        np.rint(whole, out=whole)
        scales = 1 / np.sqrt(np.vecdot(whole, whole).clip(1), dtype=np.float32)
        return replace(
            self,
            added=self.file.put(len(self.added), whole.astype(np.int16, order="C")),
            image_ids=np.concatenate([self.image_ids, image_ids]),
            scales=np.concatenate([self.scales, scales]),
            alive=np.concatenate([self.alive, np.ones(len(image_ids), np.bool_)]),
        )

    def without(self, image_ids: Ids) -> "Rows":
        if image_ids.min() > self.image_ids.max():
            return self
        alive = self.alive.copy()
        alive[self.of(image_ids)] = False
        return replace(self, alive=alive)

    def of(self, image_ids: Ids) -> Ids:
        """The living rows of those images, ascending. Only an image's last row can be alive."""
        places = np.searchsorted(self.image_ids, image_ids, side="right", sorter=self._by_image)
        rows = self._by_image[places - 1]
        return np.sort(rows[(self.image_ids[rows] == image_ids) & self.alive[rows]])

    def vectors(self, rows: Ids) -> Vectors:
        """Of length one. Here and below, `rows` ascend."""
        vectors = self._integers(rows).astype(np.float32)
        vectors *= self.scales[rows, None]
        return vectors

    def cosines(self, query: Vectors, rows: Ids) -> Vectors:
        if len(rows) > (step := _NUMBERS_AT_ONCE // len(query) + 1):
            return np.concatenate([self.cosines(query, some) for some in blocks(rows, step)])
        # Row by row, since a matrix product would wake other threads.
        cosines: Vectors = np.vecdot(self._integers(rows).astype(np.float32), query) * self.scales[rows]
        return cosines

    def scan(self, queries: Vectors, k: int, rows: Ids) -> tuple[Vectors, Ids]:
        """The cosines and rows of each query's `k` best, in no order."""
        cosines, best = np.empty((len(queries), 0), np.float32), np.empty((len(queries), 0), np.int64)
        alone = len(queries) == 1
        for some in blocks(rows, _ROWS_RANKED_AT_ONCE if alone else _ROWS_RANKED_AT_ONCE // 4):
            more = self.cosines(queries[0], some)[None] if alone else queries @ self.vectors(some).T
            more, among = best_of(more, np.broadcast_to(some, more.shape), k)
            cosines, best = best_of(np.hstack([cosines, more]), np.hstack([best, among]), k)
        return cosines, best

    def _integers(self, rows: Ids) -> Integers:
        border = len(self.saved)
        if rows[-1] < border:
            return self.saved.take(rows, 0)
        if rows[0] >= border:
            return self.added.take(rows - border, 0)
        return np.concatenate([self._integers(rows[rows < border]), self._integers(rows[rows >= border])])

    @cached_property
    def _by_image(self) -> Ids:
        return np.argsort(self.image_ids, kind="stable")


def best_of(cosines: Vectors, rows: Ids, k: int) -> tuple[Vectors, Ids]:
    if cosines.shape[1] <= k:
        return cosines, rows
    kept = np.argpartition(cosines, -k)[:, -k:]
    return np.take_along_axis(cosines, kept, 1), np.take_along_axis(rows, kept, 1)


def blocks(rows: Ids, size: int) -> Iterator[Ids]:
    return (rows[start : start + size] for start in range(0, len(rows), size))


def _page_after(file: BinaryIO) -> int:
    return -(-file.tell() // 4096) * 4096

"""Rows sorted into cells around K-means centres, each with a RaBitQ code of one bit a dimension."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, BinaryIO

import faiss
import numpy as np
from numpy.typing import NDArray

from deeptag.core.arrays import Ids, Vectors
from deeptag.search.large.rows import Rows, blocks

Checkpoint = Callable[[], object]
"""Called between steps of long work, which it may end by raising."""

_SAMPLES_A_CELL = 32
_KMEANS_ROUNDS = 8
_ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class Partition:
    """Of the first `len(self)` rows. It never changes, so searches and training need no lock."""

    rotation: Any
    """Spreads each vector evenly over the dimensions, so that a code's error does not depend on the data."""
    codes: Any
    centres: Vectors
    cells: NDArray[np.int32]
    """By row, like `radii`, the distances from their centres."""
    radii: Vectors
    trained_on: int

    @classmethod
    def trained(cls, rows: Rows, checkpoint: Checkpoint) -> "Partition":
        centres = _centres(rows, checkpoint)
        rotation = faiss.HadamardRotation(rows.dimension, 1)
        quantizer = faiss.IndexFlatL2(rotation.d_out)
        quantizer.add(rotated := rotation.apply(centres))
        codes = faiss.IndexIVFRaBitQFastScan(quantizer, rotation.d_out, len(centres), faiss.METRIC_L2)
        codes.train(rotated)
        empty = cls(rotation, codes, centres, np.empty(0, np.int32), np.empty(0, np.float32), len(rows))
        return empty.extended(rows, checkpoint)

    @classmethod
    def read(cls, file: BinaryIO) -> "Partition":
        reader = faiss.PyCallbackIOReader(file.read)
        rotation, codes = faiss.read_VectorTransform(reader), faiss.read_index(reader)
        centres, cells, radii, trained_on = (np.load(file) for _ in range(4))
        return cls(rotation, codes, centres, cells, radii, int(trained_on))

    def write(self, file: BinaryIO) -> None:
        writer = faiss.PyCallbackIOWriter(file.write)
        faiss.write_VectorTransform(self.rotation, writer)
        faiss.write_index(self.codes, writer)
        for array in (self.centres, self.cells, self.radii, np.array(self.trained_on)):
            np.save(file, array)

    def __len__(self) -> int:
        return len(self.cells)

    def extended(self, rows: Rows, checkpoint: Checkpoint) -> "Partition":
        """A copy that holds the later rows too."""
        codes = faiss.clone_index(self.codes)
        later = np.arange(len(self), len(rows))
        for some in blocks(later, _ROWS_AT_ONCE):
            checkpoint()
            codes.add_with_ids(self.rotation.apply(rows.vectors(some)), some)
        # In few calls, since each waits anew for Python's lock while searches run.
        places = faiss.DirectMap()
        places.set_type(faiss.DirectMap.Array, codes.invlists, codes.ntotal)
        cells = (faiss.vector_to_array(places.array) >> 32).astype(np.int32)
        radii = [self.radii]
        for some in blocks(later, _ROWS_AT_ONCE // 4):
            checkpoint()
            offsets = rows.vectors(some) - self.centres[cells[some]]
            radii.append(np.sqrt(np.vecdot(offsets, offsets)))
        return replace(self, codes=codes, cells=cells, radii=np.concatenate(radii))

    @cached_property
    def sizes(self) -> Ids:
        return np.bincount(self.cells, minlength=len(self.centres))

    @cached_property
    def usual_radius(self) -> float:
        return float(self.radii[: self.trained_on].mean())

    def rotated(self, query: Vectors) -> Vectors:
        rotated = np.empty(self._bits, np.float32)
        self.rotation.apply_noalloc(1, faiss.swig_ptr(query), faiss.swig_ptr(rotated))
        return rotated

    def squared_distances(self, query: Vectors) -> Vectors:
        """To each centre."""
        return np.maximum(self._squared_lengths_and_one - np.vecdot(self.centres, 2 * query), 0)  # type: ignore[no-any-return]

    def error(self, distance_times_radius: float) -> float:
        """The standard deviation of an estimated cosine, by Gao and Long's analysis of RaBitQ (2024)."""
        return distance_times_radius * math.sqrt((math.pi / 2 - 1) / self._bits)

    def likeliest(
        self, rotated: Vectors, cells: Ids, squared_distances: Vectors, count: int, selector: Any
    ) -> tuple[Ids, Vectors]:
        """Up to `count` rows of those cells with their estimated squared distances, least first."""
        estimates, rows = np.empty(count, np.float32), np.empty(count, np.int64)
        options = faiss.SearchParametersIVF()
        options.nprobe, options.sel = len(cells), selector
        pointers = map(faiss.swig_ptr, (cells, squared_distances, estimates, rows))
        self.codes.search_preassigned_c(1, faiss.swig_ptr(rotated), count, *pointers, False, options)
        found = slice(None) if rows[-1] >= 0 else rows >= 0
        return rows[found], estimates[found]

    @cached_property
    def _bits(self) -> int:
        return int(self.rotation.d_out)

    @cached_property
    def _squared_lengths_and_one(self) -> Vectors:
        return np.vecdot(self.centres, self.centres) + 1  # type: ignore[no-any-return]


def _centres(rows: Rows, checkpoint: Checkpoint) -> Vectors:
    count = math.isqrt(rows.living)
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(rows.alive))[: count * _SAMPLES_A_CELL]
    sample = rows.vectors(np.sort(chosen))
    kmeans = faiss.Kmeans(rows.dimension, count, niter=1, min_points_per_centroid=1)
    for _ in range(_KMEANS_ROUNDS):
        checkpoint()
        kmeans.train(sample, init_centroids=kmeans.centroids)
    return kmeans.centroids  # type: ignore[no-any-return]

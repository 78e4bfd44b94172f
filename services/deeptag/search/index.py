"""A FAISS index over unit vectors, keyed by image id."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import faiss
import numpy as np

from deeptag.core.arrays import Ids, Vectors
from deeptag.core.geometry import unit
from deeptag.search.gpu_mirror import Copier, GpuMirror, gpu_copier

_THREADS = faiss.omp_get_max_threads()
_WORK_WORTH_THREADS = 20_000_000


class VectorIndex:
    """Searches may overlap each other, but not a write; the owner sees to that."""

    def __init__(self, index: Any, copier: Copier | None = None) -> None:
        self._index = index
        self._copier = copier or gpu_copier()
        self._mirror = self._fresh_mirror()
        self._highest_id = int(faiss.vector_to_array(index.id_map).max(initial=0))

    @classmethod
    def empty(cls, dimension: int, copier: Copier | None = None) -> "VectorIndex":
        return cls(faiss.index_factory(dimension, "IDMap,Flat", faiss.METRIC_INNER_PRODUCT), copier)

    @classmethod
    def read(cls, path: Path) -> "VectorIndex":
        with path.open("rb") as file:
            return cls(faiss.read_index(faiss.PyCallbackIOReader(file.read)))

    def write(self, path: Path) -> None:
        with path.open("wb") as file:
            faiss.write_index(self._index, faiss.PyCallbackIOWriter(file.write))

    def add(self, image_ids: Ids, vectors: Vectors) -> None:
        vectors = unit(vectors)
        self._index.add_with_ids(vectors, image_ids)
        if self._mirror:
            self._mirror.add(image_ids, vectors)
        self._highest_id = max(self._highest_id, int(image_ids.max()))

    def remove(self, image_ids: Iterable[int]) -> None:
        # Removing scans the whole index, which a run of new images should not pay for.
        held = [image_id for image_id in image_ids if image_id <= self._highest_id]
        if held:
            self._index.remove_ids(np.array(held, np.int64))
        if held and self._mirror:
            self._mirror.remove(held)
            if self._mirror.worn_out:
                self._mirror = None  # Free its memory first.
                self._mirror = self._fresh_mirror()

    def nearest(self, queries: Vectors, k: int, among: Sequence[int] | None = None) -> list[dict[int, float]]:
        """For each query, up to `k` image ids with their exact cosines, best first."""
        k = min(k, self._index.ntotal if among is None else len(among))
        if k == 0:
            return [{} for _ in queries]
        cosines, ids = self._search(unit(queries), k, among)
        # Equal cosines go by id, so that the order does not depend on the index's history.
        order = np.lexsort((ids, -cosines))
        ids, cosines = np.take_along_axis(ids, order, 1), np.take_along_axis(cosines, order, 1).clip(-1, 1)
        return [
            {image_id: cosine for image_id, cosine in zip(row_ids, row_cosines, strict=True) if image_id >= 0}
            for row_ids, row_cosines in zip(ids.tolist(), cosines.tolist(), strict=True)
        ]

    def _search(self, queries: Vectors, k: int, among: Sequence[int] | None) -> tuple[Vectors, Ids]:
        # A GPU index may ignore a selector without saying so, so a restricted search stays on the CPU.
        if among is None and self._mirror and (found := self._mirror.search(queries, k)):
            return found
        # Waking another thread takes longer than scanning a small index. The setting is this thread's own.
        work = len(queries) * self._index.ntotal * self._index.d
        faiss.omp_set_num_threads(_THREADS if work > _WORK_WORTH_THREADS else 1)
        selector = None if among is None else faiss.IDSelectorBatch(np.array(among, np.int64))
        cosines, ids = self._index.search(queries, k, params=faiss.SearchParameters(sel=selector))
        return cosines, ids

    def _fresh_mirror(self) -> GpuMirror | None:
        if self._copier is None:
            return None
        return GpuMirror(self._copier, self._index.index, faiss.vector_to_array(self._index.id_map))

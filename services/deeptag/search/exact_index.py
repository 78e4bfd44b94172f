"""The form of a small index: every vector in memory, and compared with every query."""

from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import faiss
import numpy as np

from deeptag.core.arrays import Ids, Vectors
from deeptag.core.geometry import unit
from deeptag.search.gpu_mirror import Copier, GpuMirror, gpu_copier

_THREADS = faiss.omp_get_max_threads()
_WORK_WORTH_THREADS = 20_000_000


class ExactIndex:
    def __init__(self, index: Any, copier: Copier | None = None) -> None:
        self._index = index
        self._copier = copier or gpu_copier()
        self._mirror = self._fresh_mirror()
        self._highest_id = int(faiss.vector_to_array(index.id_map).max(initial=0))

    @classmethod
    def empty(cls, dimension: int, copier: Copier | None = None) -> "ExactIndex":
        return cls(faiss.index_factory(dimension, "IDMap,Flat", faiss.METRIC_INNER_PRODUCT), copier)

    @classmethod
    def read(cls, file: BinaryIO) -> "ExactIndex":
        return cls(faiss.read_index(faiss.PyCallbackIOReader(file.read)))

    def __len__(self) -> int:
        return int(self._index.ntotal)

    @property
    def dimension(self) -> int:
        return int(self._index.d)

    @property
    def mirrored(self) -> bool:
        return self._mirror is not None

    def write(self, file: BinaryIO) -> None:
        faiss.write_index(self._index, faiss.PyCallbackIOWriter(file.write))

    def contents(self, block: int = 4096) -> Iterator[tuple[Ids, Vectors]]:
        image_ids = faiss.vector_to_array(self._index.id_map)
        for start in range(0, len(self), block):
            some = image_ids[start : start + block]
            yield some, self._index.index.reconstruct_n(start, len(some))

    def add(self, image_ids: Ids, vectors: Vectors) -> None:
        vectors = unit(vectors)
        self._index.add_with_ids(vectors, image_ids)
        if self._mirror:
            self._mirror.add(image_ids, vectors)
        self._highest_id = max(self._highest_id, int(image_ids.max()))

    def remove(self, image_ids: Sequence[int]) -> None:
        # Removing scans the whole index, which a run of new images should not pay for.
        held = [image_id for image_id in image_ids if image_id <= self._highest_id]
        if held:
            self._index.remove_ids(np.array(held, np.int64))
        if held and self._mirror:
            self._mirror.remove(held)
            if self._mirror.worn_out:
                self._mirror = None  # Free its memory first.
                self._mirror = self._fresh_mirror()

    def search(self, queries: Vectors, k: int, among: Ids | None) -> tuple[Vectors, Ids]:
        """For unit queries. A short answer is padded with the id -1."""
        # A GPU index may ignore a selector without saying so, so a restricted search stays on the CPU.
        if among is None and self._mirror and (found := self._mirror.search(queries, k)):
            return found
        # Waking another thread takes longer than scanning a small index. The setting is this thread's own.
        work = len(queries) * self._index.ntotal * self._index.d
        faiss.omp_set_num_threads(_THREADS if work > _WORK_WORTH_THREADS else 1)
        selector = None if among is None else faiss.IDSelectorBatch(among)
        cosines, ids = self._index.search(queries, k, params=faiss.SearchParameters(sel=selector))
        return cosines, ids

    def _fresh_mirror(self) -> GpuMirror | None:
        if self._copier is None:
            return None
        return GpuMirror(self._copier, self._index.index, faiss.vector_to_array(self._index.id_map))

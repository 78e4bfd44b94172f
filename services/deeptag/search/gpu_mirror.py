"""A copy of an index on the GPU, for the searches that a GPU can answer correctly."""

import threading
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import faiss
import numpy as np

from deeptag.core.arrays import Ids, Vectors

# FAISS's limit on a GPU.
_LARGEST_K = 2048
_DELETED = -1
# One thread at a time may use a GPU's resources, even to search.
_GPU_TURN = threading.Lock()

Copier = Callable[[Any], Any]
"""Takes a flat index, and gives a copy of it elsewhere."""


@cache
def gpu_copier() -> Copier | None:
    """None unless this is faiss-gpu and it sees a GPU."""
    if faiss.get_num_gpus() == 0:
        return None
    resources = faiss.StandardGpuResources()
    return lambda flat: faiss.index_cpu_to_gpu(resources, 0, flat)


class GpuMirror:
    """A GPU index cannot delete, so deleted rows stay, and are searched past."""

    def __init__(self, copier: Copier, flat: Any, image_ids: Ids) -> None:
        with _GPU_TURN:
            self._index = copier(flat)
        self._image_ids = image_ids
        self._deleted = 0

    @property
    def worn_out(self) -> bool:
        return self._deleted > _LARGEST_K // 2

    def add(self, image_ids: Ids, unit_vectors: Vectors) -> None:
        with _GPU_TURN:
            self._index.add(unit_vectors)
        self._image_ids = np.concatenate([self._image_ids, image_ids])

    def remove(self, image_ids: Iterable[int]) -> None:
        rows = np.isin(self._image_ids, list(image_ids))
        self._image_ids[rows] = _DELETED
        self._deleted += int(rows.sum())

    def search(self, unit_queries: Vectors, k: int) -> tuple[Vectors, Ids] | None:
        """Cosines and image ids; None if `k` is beyond a GPU. The caller asks for no more than there are."""
        if k + self._deleted > _LARGEST_K:
            return None
        with _GPU_TURN:
            cosines, rows = self._index.search(unit_queries, k + self._deleted)
        image_ids = self._image_ids[rows]
        living = np.argsort(image_ids == _DELETED, axis=1, kind="stable")[:, :k]
        return np.take_along_axis(cosines, living, 1), np.take_along_axis(image_ids, living, 1)

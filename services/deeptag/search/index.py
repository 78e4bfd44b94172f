"""An index over a space's vectors, keyed by image id, which takes the form that suits its size."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from deeptag.core.arrays import Ids, Vectors
from deeptag.core.geometry import unit
from deeptag.search.exact_index import ExactIndex
from deeptag.search.gpu_mirror import Copier
from deeptag.search.large.index import MAGIC, LargeIndex
from deeptag.search.sizes import EXACT_NUMBERS_ON_A_GPU, EXACT_VECTORS


class VectorIndex:
    """Searches may overlap each other, but not `add` or `remove`; the owner sees to that."""

    def __init__(self, form: ExactIndex | LargeIndex, scratch: Path) -> None:
        self._form = form
        self._scratch = scratch

    @classmethod
    def empty(cls, dimension: int, scratch: Path, copier: Copier | None = None) -> "VectorIndex":
        return cls(ExactIndex.empty(dimension, copier), scratch)

    @classmethod
    def read(cls, path: Path, scratch: Path) -> "VectorIndex":
        with path.open("rb") as file:
            if file.read(len(MAGIC)) == MAGIC:
                return cls(LargeIndex.read(file, scratch), scratch)
            file.seek(0)
            index = cls(ExactIndex.read(file), scratch)
        index._outgrow()
        return index

    def __len__(self) -> int:
        return len(self._form)

    @property
    def large(self) -> LargeIndex | None:
        """The form that needs upkeep, if it has that one."""
        return self._form if isinstance(self._form, LargeIndex) else None

    def writer(self) -> Callable[[BinaryIO], object]:
        """Writes the index as it is now, whatever happens to it meanwhile."""
        if self.large is not None:
            return self.large.copy().write
        self._form.write(copy := io.BytesIO())
        return lambda file: file.write(copy.getbuffer())

    def add(self, image_ids: Ids, vectors: Vectors) -> None:
        """Of images that it does not hold."""
        self._form.add(image_ids, vectors)
        self._outgrow()

    def remove(self, image_ids: Sequence[int]) -> None:
        self._form.remove(image_ids)

    def nearest(
        self, queries: Vectors, k: int, among: Sequence[int] | Ids | None = None
    ) -> list[dict[int, float]]:
        """For each query, up to `k` image ids with their cosines, best first. `among` names no image twice."""
        k = min(k, len(self), k if among is None else len(among))
        if k == 0 or len(queries) == 0:
            return [{} for _ in queries]
        allowed = None if among is None else np.asarray(among, np.int64)
        cosines, ids = self._form.search(np.ascontiguousarray(unit(queries)), k, allowed)
        return [_ranked(*row) for row in zip(cosines, ids, strict=True)]

    def _outgrow(self) -> None:
        exact = self._form
        if not isinstance(exact, ExactIndex) or len(exact) <= EXACT_VECTORS:
            return
        if exact.mirrored and len(exact) * exact.dimension <= EXACT_NUMBERS_ON_A_GPU:
            return
        large = LargeIndex.empty(exact.dimension, self._scratch)
        for image_ids, vectors in exact.contents():
            large.add(image_ids, vectors)
        self._form = large


def _ranked(cosines: Vectors, image_ids: Ids) -> dict[int, float]:
    # Equal cosines go by id, so that the order does not depend on the index's history.
    best_first = sorted(zip((-cosines).tolist(), image_ids.tolist(), strict=True))
    return {image_id: min(max(-minus, -1.0), 1.0) for minus, image_id in best_first if image_id != -1}

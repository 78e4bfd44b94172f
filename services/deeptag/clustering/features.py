"""The file of a selection's vectors, which workers read a block at a time so that its size does not matter."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from deeptag.core.arrays import Ids, Vectors
from deeptag.core.geometry import unit

Result = TypeVar("Result")

# A block stays in the CPU's cache between the steps that work on it.
_BLOCK_NUMBERS = 2**20
_BLOCKS_AT_ONCE = 64
_PCA_NUMBERS = 10**8
_PCA_ROWS = 50_000


@dataclass(frozen=True)
class Features:
    path: Path
    count: int
    dimension: int
    threads: int = 1

    @classmethod
    def of(cls, path: Path, vectors: Vectors) -> "Features":
        vectors.astype("<f4", copy=False).tofile(path)
        return cls(path, *vectors.shape)

    def whole(self) -> Vectors:
        return self._read(slice(0, self.count))

    def rows(self, numbers: Ids) -> Vectors:
        found = np.empty((len(numbers), self.dimension), "<f4")
        with self.path.open("rb", buffering=0) as file:
            for number, row in zip(numbers.tolist(), found, strict=True):
                file.seek(number * row.nbytes)
                file.readinto(row.data)
        return found

    def sample(self, size: int, seed: int) -> Vectors:
        return self.whole() if size >= self.count else self.rows(sampled_rows(self.count, size, seed))

    def each_block(self, work: Callable[[slice, Vectors], Result]) -> Iterator[Result]:
        """In order, so that sums do not depend on the number of threads."""
        step = max(1, _BLOCK_NUMBERS // max(self.dimension, 256))
        blocks = [slice(start, min(start + step, self.count)) for start in range(0, self.count, step)]
        with ThreadPoolExecutor(self.threads) as threads:
            for start in range(0, len(blocks), _BLOCKS_AT_ONCE):
                yield from threads.map(
                    lambda rows: work(rows, self._read(rows)), blocks[start : start + _BLOCKS_AT_ONCE]
                )

    def transformed(self, name: str, transform: Callable[[Vectors], Vectors]) -> "Features":
        """Written beside this file."""
        path = self.path.with_name(name)
        with path.open("wb") as file:
            for block in self.each_block(lambda _, block: transform(block)):
                file.write(np.ascontiguousarray(block, "<f4").data)
        return Features(path, self.count, block.shape[1], self.threads)

    def _read(self, rows: slice) -> Vectors:
        numbers = (rows.stop - rows.start) * self.dimension
        return np.fromfile(self.path, "<f4", numbers, offset=4 * rows.start * self.dimension).reshape(
            -1, self.dimension
        )


def prepared(features: Features, seed: int, normalise: bool, components: int | None) -> Features:
    """What is clustered under these settings."""
    if normalise:
        features = features.transformed("normalised", unit)
    if components:
        size = max(min(_PCA_ROWS, _PCA_NUMBERS // features.dimension), components)
        features = features.transformed(
            "reduced", principal_components(features.sample(size, seed), components, seed).transform
        )
    return features


def principal_components(sample: Vectors, count: int, seed: int, **options: Any) -> Any:
    from sklearn.decomposition import PCA

    # One vector, or equal ones, have no variance to share out; the components are still right.
    with np.errstate(invalid="ignore", divide="ignore"):
        return PCA(count, svd_solver="randomized", random_state=seed, **options).fit(sample)


def sampled_rows(count: int, size: int, seed: int) -> Ids:
    return np.sort(np.random.default_rng(seed).choice(count, min(size, count), replace=False))

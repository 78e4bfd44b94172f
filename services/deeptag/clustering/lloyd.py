"""Lloyd's iterations for several values of K at once, each a single reading of the vectors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from deeptag.clustering.features import Features
from deeptag.core.arrays import Ids, Vectors

_LEAST_GAIN = 5e-4
_MOST_ITERATIONS = 30


@dataclass(frozen=True)
class Partition:
    clusters: Ids
    """Each vector's cluster, numbered from 1."""
    centres: Vectors
    inertia: float


class _Means:
    """One partition's clusters, measured from an origin near the vectors so that sums lose no precision."""

    def __init__(self, labels: Ids, dimension: int) -> None:
        self.labels = np.unique(labels, return_inverse=True)[1].astype(np.int32)
        self.sums = np.zeros((self.labels.max() + 1, dimension))

    @property
    def sizes(self) -> Ids:
        return np.bincount(self.labels, minlength=len(self.sums))

    @property
    def centres(self) -> Vectors:
        return np.asarray(self.sums / self.sizes.clip(1)[:, None], np.float32)

    def cost(self, squares: float) -> float:
        return max(0.0, squares - float((np.square(self.sums).sum(axis=1) / self.sizes.clip(1)).sum()))


def finished(features: Features, labels: Sequence[Ids], origin: Vectors, *, iterate: bool) -> list[Partition]:
    """With centres and costs, and with clusters numbered by falling size."""
    every = [_Means(own, features.dimension) for own in labels]
    squares = _add_up(features, every, origin)
    moving = every if iterate else []
    for _ in range(_MOST_ITERATIONS):
        if not moving:
            break
        before = [means.cost(squares) for means in moving]
        _reassign(features, moving, origin)
        moving = [
            means
            for means, cost in zip(moving, before, strict=True)
            if means.cost(squares) < cost * (1 - _LEAST_GAIN)
        ]
    return [_by_size(means, origin, squares) for means in every]


def as_given(features: Features, clusters: Ids) -> Partition:
    """Of clusters that keep their order."""
    origin = features.sample(1000, seed=0).mean(axis=0)
    means = _Means(clusters, features.dimension)
    squares = _add_up(features, [means], origin)
    return Partition(means.labels.astype(np.int64) + 1, means.centres + origin, means.cost(squares))


def _add_up(features: Features, every: Sequence[_Means], origin: Vectors) -> float:
    """Returns the sum of the squared distances to the origin."""

    def of_block(rows: slice, block: Vectors) -> tuple[float, Vectors]:
        block -= origin
        members = np.concatenate([_memberships(means, means.labels[rows]) for means in every])
        return float(np.einsum("ij,ij->i", block, block).sum(dtype=np.float64)), members @ block

    squares, sums = 0.0, np.zeros((sum(len(means.sums) for means in every), features.dimension))
    for block_squares, block_sums in features.each_block(of_block):
        squares += block_squares
        sums += block_sums
    for means, own in zip(every, np.split(sums, _borders(every)), strict=True):
        means.sums = own
    return squares


def _reassign(features: Features, every: Sequence[_Means], origin: Vectors) -> None:
    centres = np.concatenate([means.centres for means in every])
    thresholds = np.square(centres).sum(axis=1) / 2 + centres @ origin
    thresholds[np.concatenate([means.sizes for means in every]) == 0] = np.inf

    def of_block(rows: slice, block: Vectors) -> list[Vectors]:
        changes = []
        for means, scores in zip(
            every, np.split(block @ centres.T - thresholds, _borders(every), axis=1), strict=True
        ):
            old, new = means.labels[rows], scores.argmax(axis=1)
            moved = np.flatnonzero(old != new)
            changes.append(
                (_memberships(means, new[moved]) - _memberships(means, old[moved])) @ (block[moved] - origin)
            )
            old[:] = new
        return changes

    for changes in features.each_block(of_block):
        for means, change in zip(every, changes, strict=True):
            means.sums += change


def _memberships(means: _Means, labels: NDArray[np.integer]) -> Vectors:
    members: Vectors = (labels == np.arange(len(means.sums))[:, None]).astype(np.float32)
    return members


def _borders(every: Sequence[_Means]) -> Ids:
    return np.cumsum([len(means.sums) for means in every])[:-1]


def _by_size(means: _Means, origin: Vectors, squares: float) -> Partition:
    order = np.argsort(-means.sizes, kind="stable")
    centres = means.centres[order[: np.count_nonzero(means.sizes)]] + origin
    return Partition(np.argsort(order)[means.labels] + 1, centres, means.cost(squares))

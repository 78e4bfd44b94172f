"""How well each image, and a whole solution, fits its clusters; as run inside a worker."""

from collections.abc import Sequence

import numpy as np

from deeptag.clustering.features import Features, sampled_rows
from deeptag.clustering.lloyd import Partition
from deeptag.core.arrays import Ids, Vectors
from deeptag.storage.runs import Solution

_SILHOUETTE_ROWS = 2000


def assess(features: Features, partitions: Sequence[Partition], seed: int) -> list[Solution]:
    from sklearn.metrics import silhouette_score

    sample = sampled_rows(features.count, _SILHOUETTE_ROWS, seed)
    apart = _distances_among(features.rows(sample))

    def silhouette(clusters: Ids) -> float | None:
        defined = 1 < len(np.unique(clusters[sample])) < len(sample)
        return float(silhouette_score(apart, clusters[sample], metric="precomputed")) if defined else None

    blocks = features.each_block(
        lambda rows, block: [_fit(block, one.clusters[rows] - 1, one.centres) for one in partitions]
    )
    fits = np.concatenate(list(blocks), axis=2, dtype=np.float64)
    return [
        Solution(one.clusters, fit[0], fit[1], silhouette(one.clusters))
        for one, fit in zip(partitions, fits, strict=True)
    ]


def _fit(block: Vectors, labels: Ids, centres: Vectors) -> tuple[Vectors, Vectors]:
    """Each distance to the own centre, and the doubt: that distance over the one to the next nearest centre."""
    offsets = centres[labels]
    offsets -= block
    squares = np.einsum("ij,ij->i", offsets, offsets)
    if len(centres) == 1:
        return np.sqrt(squares), squares
    own = (np.arange(len(labels)), labels)
    # Each squared distance, less a term that is the same for every centre.
    to_each = np.square(centres).sum(axis=1) - 2 * (block @ centres.T)
    rest = squares - to_each[own]
    to_each[own] = np.inf
    return np.sqrt(squares), np.sqrt(squares / (to_each.min(axis=1) + rest).clip(1e-20))


def _distances_among(points: Vectors) -> Vectors:
    points = points - points.mean(axis=0)
    products = points @ points.T
    squares = products.diagonal()
    distances: Vectors = np.sqrt((squares[:, None] + squares - 2 * products).clip(0))
    return distances

"""How well each image, and a whole solution, fits its clusters; as run inside a worker."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from deeptag.clustering.kmeans import VECTORS_FILE, row_blocks, sampled_rows
from deeptag.core.arrays import Ids, Vectors
from deeptag.core.geometry import lengths
from deeptag.storage.runs import Solution

_SILHOUETTE_ROWS = 2000


def assess(folder: Path, partitions: Sequence[Ids], seed: int) -> list[Solution]:
    from sklearn.metrics import pairwise_distances, silhouette_score

    features = np.load(folder / VECTORS_FILE, mmap_mode="r")
    sample = sampled_rows(len(features), _SILHOUETTE_ROWS, seed)
    apart = pairwise_distances(features[sample])

    def silhouette(clusters: Ids) -> float | None:
        defined = 1 < len(np.unique(clusters[sample])) < len(sample)
        return float(silhouette_score(apart, clusters[sample], metric="precomputed")) if defined else None

    return [
        Solution(clusters, *_fit(features, clusters - 1), silhouette(clusters)) for clusters in partitions
    ]


def _fit(features: Vectors, labels: Ids) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each distance to the own centre, and the doubt: that distance over the one to the next nearest centre."""
    from sklearn.metrics.pairwise import euclidean_distances

    centres = _centres(features, labels)
    distances, rivals = np.empty(len(features)), np.ones(len(features))
    for rows in row_blocks(features):
        block, own = np.asarray(features[rows]), labels[rows]
        distances[rows] = lengths(block - centres[own])
        if len(centres) > 1:
            to_each = euclidean_distances(block, centres)
            to_each[np.arange(len(own)), own] = np.inf
            rivals[rows] = to_each.min(axis=1)
    return distances, distances / rivals.clip(1e-12)


def _centres(features: Vectors, labels: Ids) -> Vectors:
    sizes = np.bincount(labels)
    sums = np.zeros((len(sizes), features.shape[1]))
    for rows in row_blocks(features):
        sums += np.eye(len(sizes), dtype=np.float32)[labels[rows]].T @ features[rows]
    return (sums / sizes[:, None]).astype(np.float32)

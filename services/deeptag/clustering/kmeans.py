"""K-means, as run inside a worker. scikit-learn is imported in the functions, so the API process never loads it."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from deeptag.core.arrays import Ids, Vectors
from deeptag.core.geometry import unit

VECTORS_FILE = "vectors.npy"
_SKETCH_FILE = "sketch.npz"

# A single start often ends in a poor local minimum. Many are tried on a sketch (a sample, in a few
# principal components), where they cost little, and the best is finished on the vectors themselves.
_STARTS = 15
_SMOOTHING_NEIGHBOURS = 10
_COST_TOLERANCE = 0.01
_SKETCH_COMPONENTS = 64
_SKETCH_ROWS = 5000
_PCA_ROWS = 50_000
_BLOCK_ROWS = 8192


@dataclass(frozen=True)
class Partition:
    clusters: Ids
    """Each vector's cluster, numbered from 1 by falling size."""
    inertia: float


def prepare(folder: Path, seed: int, normalise: bool, components: int | None) -> None:
    """Turn the folder's vectors into the features to cluster, in place."""
    features = np.load(folder / VECTORS_FILE, mmap_mode="r+")
    if normalise:
        for rows in row_blocks(features):
            features[rows] = unit(features[rows])
    if components:
        reduction = principal_components(
            sample_of(features, max(_PCA_ROWS, components), seed), components, seed
        )
        features = np.concatenate([reduction.transform(features[rows]) for rows in row_blocks(features)])
        np.save(folder / VECTORS_FILE, features)


def sketch(folder: Path, seed: int) -> None:
    sample = sample_of(np.load(folder / VECTORS_FILE, mmap_mode="r"), _SKETCH_ROWS, seed)
    axes = principal_components(sample, min(_SKETCH_COMPONENTS, *sample.shape), seed)
    points = axes.transform(sample)
    np.savez(
        folder / _SKETCH_FILE,
        points=points,
        smoothed=_smoothed(points),
        axes=axes.components_,
        mean=axes.mean_,
    )


def partition(folder: Path, k: int, seed: int) -> Partition:
    """Has fewer than `k` clusters if there are fewer distinct vectors."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    features = np.load(folder / VECTORS_FILE, mmap_mode="r")
    with (
        np.load(folder / _SKETCH_FILE) as sketch,
        warnings.catch_warnings(category=ConvergenceWarning, action="ignore"),
    ):
        centres = (
            _starting_centres(sketch["points"], sketch["smoothed"], k, seed) @ sketch["axes"] + sketch["mean"]
        )
        fitted = KMeans(k, init=centres, n_init=1, random_state=seed).fit(features)
    labels = fitted.labels_
    numbers = np.argsort(np.argsort(-np.bincount(labels), kind="stable")) + 1
    return Partition(numbers[labels], float(fitted.inertia_))


def _starting_centres(points: Vectors, smoothed: Vectors, k: int, seed: int) -> Vectors:
    """Among minima of nearly equal cost, those found on smoothed points cut through fewer dense groups."""
    from sklearn.cluster import KMeans

    starts = max(1, min(_STARTS, 30 * _STARTS // k))
    plain = KMeans(k, n_init=starts, random_state=seed).fit(points)
    labels = KMeans(k, n_init=starts, random_state=seed).fit(smoothed).labels_
    sums = np.zeros_like(plain.cluster_centers_)
    np.add.at(sums, labels, points)
    means = sums / np.bincount(labels, minlength=k).clip(1)[:, None]
    refined = KMeans(k, init=means, n_init=1, random_state=seed).fit(points)
    best = refined if refined.inertia_ <= plain.inertia_ * (1 + _COST_TOLERANCE) else plain
    return np.asarray(best.cluster_centers_)


def _smoothed(points: Vectors) -> Vectors:
    """For each point, the direction of the mean of its nearest by cosine."""
    from sklearn.neighbors import NearestNeighbors

    directions = unit(points)
    search = NearestNeighbors(n_neighbors=min(_SMOOTHING_NEIGHBOURS, len(points)), algorithm="brute").fit(
        directions
    )
    return unit(points[search.kneighbors(directions, return_distance=False)].mean(axis=1))


def principal_components(sample: Vectors, count: int, seed: int) -> Any:
    from sklearn.decomposition import PCA

    # One vector, or equal ones, have no variance to share out; the components are still right.
    with np.errstate(invalid="ignore", divide="ignore"):
        return PCA(count, svd_solver="randomized", random_state=seed).fit(sample)


def sample_of(features: Vectors, size: int, seed: int) -> Vectors:
    return np.asarray(features[sampled_rows(len(features), size, seed)])


def sampled_rows(count: int, size: int, seed: int) -> Ids:
    return np.sort(np.random.default_rng(seed).choice(count, min(size, count), replace=False))


def row_blocks(features: Vectors) -> list[slice]:
    return [slice(start, start + _BLOCK_ROWS) for start in range(0, len(features), _BLOCK_ROWS)]

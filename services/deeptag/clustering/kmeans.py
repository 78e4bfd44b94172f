"""K-means, as run inside a worker. scikit-learn is imported in the functions, so the API process never loads it."""

import importlib
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deeptag.clustering.features import Features, principal_components
from deeptag.clustering.lloyd import Partition, finished
from deeptag.core.arrays import Ids, Vectors
from deeptag.core.geometry import unit

# A single start often ends in a poor local minimum. Many are tried on a sketch (a sample, in a few
# principal components), where they cost little, and the best is finished on the vectors themselves.
_STARTS = 15
_SMOOTHING_NEIGHBOURS = 10
_COST_TOLERANCE = 0.01
_SKETCH_COMPONENTS = 64
_SKETCH_ROWS = 5000
# Above this, most iterations run in the sketch's components, and only the last few on the vectors.
_MOST_NUMBERS_HELD = 2**24


@dataclass(frozen=True)
class Sketch:
    points: Vectors
    smoothed: Vectors
    axes: Vectors
    mean: Vectors
    projected: Features | None
    """Every vector in the sketch's components, if there are many."""


def warm_up() -> None:
    """Importing takes a second, which can pass while the vectors are being read."""
    importlib.import_module("sklearn.cluster")


def sketch(features: Features, seed: int) -> Sketch:
    many = features.count * features.dimension > _MOST_NUMBERS_HELD
    sample = features.sample(_SKETCH_ROWS, seed)
    count = min(_SKETCH_COMPONENTS, *sample.shape)
    fitted = principal_components(sample, count, seed, iterated_power=2 if many else "auto")
    points, axes, mean = fitted.transform(sample), fitted.components_, fitted.mean_
    offset = mean @ axes.T
    projected = features.transformed("projected", lambda block: block @ axes.T - offset) if many else None
    return Sketch(points, _smoothed(points), axes, mean, projected)


def partition(features: Features, of: Sketch, seed: int, k: int) -> Ids:
    """Each vector's cluster, from 0. Some stay empty if there are fewer than `k` distinct vectors."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        centres = _starting_centres(of.points, of.smoothed, k, seed)
        if of.projected:
            # The iterations on the vectors themselves undo a finer result.
            search = KMeans(k, init=centres, n_init=1, tol=1e-2, copy_x=False).fit(of.projected.whole())
        else:
            search = KMeans(k, init=centres @ of.axes + of.mean, n_init=1, copy_x=False).fit(features.whole())
    return np.asarray(search.labels_)


def finish(features: Features, of: Sketch, labels: Sequence[Ids]) -> list[Partition]:
    return finished(features, labels, of.mean, iterate=of.projected is not None)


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

"""The job that lays a selection out in two dimensions: t-SNE on a sample, and the rest beside their nearest in it."""

import numpy as np
from numpy.typing import NDArray

from deeptag.clustering.features import Features, principal_components, sampled_rows
from deeptag.clustering.neighbours import most_similar
from deeptag.clustering.workspace import Workspace, selected_count
from deeptag.core.arrays import Vectors
from deeptag.core.geometry import unit
from deeptag.core.maps import MapRequest, MapResult
from deeptag.jobs.running import RunningJob
from deeptag.storage import maps, spaces
from deeptag.storage.catalogue import View
from deeptag.storage.spaces import Space

MAP = "map"

_LANDMARKS = 3000
_COMPONENTS = 64
_ANCHORS = 8
_FEWEST_FOR_TSNE = 10
_EXTENT = 65535


def check(view: View, request: MapRequest) -> Space:
    space = spaces.ready_space(view, request.model)
    selected_count(view, space, request.filter, "map")
    return space


def run(workspace: Workspace, job: RunningJob, request: MapRequest) -> MapResult:
    with job.view() as view:
        space = check(view, request)
    with workspace.selection(job, space.model, space.revision, request.filter) as selection:
        places = workspace.compute(job, lay_out, selection.features)
    with job.edit() as edit:
        return MapResult(
            map_id=maps.add(edit, job.id, space.model, request.filter, selection.image_ids, places)
        )


def lay_out(features: Features) -> NDArray[np.uint16]:
    rows = sampled_rows(features.count, _LANDMARKS, seed=0)
    sample = unit(features.rows(rows))
    axes = principal_components(sample, min(_COMPONENTS, *sample.shape), seed=0)
    landmarks = unit(axes.transform(sample))
    fixed = _embedded(landmarks)
    places = fixed
    if len(rows) < features.count:
        blocks = features.each_block(
            lambda _, block: _beside(unit(axes.transform(unit(block))), landmarks, fixed)
        )
        places = np.concatenate(list(blocks))
        places[rows] = fixed
    low, high = places.min(axis=0), places.max(axis=0)
    centred = (places - (low + high) / 2) / ((high - low).max() or 1)
    scaled: NDArray[np.uint16] = ((centred + 0.5) * _EXTENT).clip(0, _EXTENT).astype(np.uint16)
    return scaled


def _embedded(landmarks: Vectors) -> Vectors:
    from sklearn.manifold import TSNE

    if len(np.unique(landmarks, axis=0)) < _FEWEST_FOR_TSNE:
        return np.pad(landmarks, ((0, 0), (0, 2)))[:, :2]
    perplexity = min(30, (len(landmarks) - 1) / 3)
    return np.asarray(
        TSNE(perplexity=perplexity, max_iter=500, angle=0.7, random_state=0).fit_transform(landmarks)
    )


def _beside(points: Vectors, landmarks: Vectors, fixed: Vectors) -> Vectors:
    """Anchors that lie far from the nearest on the map count little, or points would land between the groups."""
    nearest, cosines = most_similar(points, landmarks, _ANCHORS)
    anchors = fixed[nearest]
    apart = np.linalg.norm(anchors - anchors[:, :1], axis=2)
    reach = 2 * np.median(apart[:, 1:]) + 1e-9
    weights = np.exp((cosines - cosines[:, :1]) / 0.1 - (apart / reach) ** 2)
    placed: Vectors = np.einsum("na,nad->nd", weights / weights.sum(axis=1, keepdims=True), anchors)
    # Without it, points whose anchors all lie apart would hide each other on their landmark.
    jitter = np.random.default_rng(0).normal(scale=reach / 16, size=placed.shape)
    return (placed + jitter).astype(np.float32)

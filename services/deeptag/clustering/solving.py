"""From one selection to its runs and its elbow curve."""

from collections.abc import Sequence
from functools import partial

from deeptag.clustering import assessment, kmeans
from deeptag.clustering.elbow import suggested_k
from deeptag.clustering.features import prepared
from deeptag.clustering.workspace import Selection, Workspace
from deeptag.core.clustering import Elbow, ElbowPoint, RunSettings
from deeptag.core.errors import InvalidInput
from deeptag.jobs.running import RunningJob
from deeptag.storage.runs import NewRun


def curve_up_to(max_k: int | None, size: int) -> range:
    return range(1, min(max_k or 0, size) + 1)


def check_size(ks: Sequence[int], pca: int | None, size: int, dimension: int | None) -> None:
    if max(ks, default=0) > size:
        raise InvalidInput(f"K = {max(ks)} is above the number of images selected, {size}")
    if pca and dimension and pca > min(size, dimension):
        raise InvalidInput(f"PCA cannot keep {pca} components of {size} images with {dimension} numbers each")


def solve(
    workspace: Workspace,
    job: RunningJob,
    of: Selection,
    settings: RunSettings,
    ks: Sequence[int],
    max_k: int | None,
) -> tuple[list[NewRun], Elbow | None]:
    """A run for each K; with none, for the curve's suggestion. The job advances a step for each K tried."""
    check_size(ks, settings.pca, len(of.image_ids), of.features.dimension)
    curve = curve_up_to(max_k, len(of.image_ids))
    features = workspace.compute(job, prepared, of.features, settings.seed, settings.normalise, settings.pca)
    sketch = workspace.compute(job, kmeans.sketch, features, settings.seed)
    labels = {}
    # The largest first, so that no worker is left with it alone at the end.
    for k, found in workspace.each(
        job, partial(kmeans.partition, features, sketch, settings.seed), sorted({*ks, *curve}, reverse=True)
    ):
        labels[k] = found
        job.advance()
    partitions = dict(
        zip(
            labels,
            workspace.compute(job, kmeans.finish, features, sketch, list(labels.values())),
            strict=True,
        )
    )
    points = [ElbowPoint(k=k, inertia=partitions[k].inertia) for k in curve]
    chosen = {k: partitions[k] for k in ks or [suggested_k(points)]}
    for k, partition in chosen.items():
        if (distinct := len(partition.centres)) < k:
            raise InvalidInput(f"K = {k} is above the number of different pictures selected, {distinct}")
    solutions = workspace.compute(job, assessment.assess, features, list(chosen.values()), settings.seed)
    made = [NewRun(of.model, of.revision, settings, of.image_ids, of.versions, found) for found in solutions]
    return made, Elbow(model=of.model, points=points, suggested_k=suggested_k(points)) if curve else None

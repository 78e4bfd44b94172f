"""From one selection to its runs and its elbow curve."""

from collections.abc import Sequence
from functools import partial

from deeptag.clustering import assessment, kmeans
from deeptag.clustering.elbow import suggested_k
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
    check_size(ks, settings.pca, len(of.image_ids), of.dimension)
    curve = curve_up_to(max_k, len(of.image_ids))
    workspace.compute(job, kmeans.prepare, of.folder, settings.seed, settings.normalise, settings.pca)
    workspace.compute(job, kmeans.sketch, of.folder, settings.seed)
    partitions = {}
    partition = partial(kmeans.partition, of.folder, seed=settings.seed)
    for k, found in workspace.each(job, partition, sorted({*ks, *curve})):
        partitions[k] = found
        job.advance()
    points = [ElbowPoint(k=k, inertia=partitions[k].inertia) for k in curve]
    chosen = {k: partitions[k].clusters for k in ks or [suggested_k(points)]}
    for k, clusters in chosen.items():
        if (distinct := clusters.max()) < k:
            raise InvalidInput(f"K = {k} is above the number of different pictures selected, {distinct}")
    solutions = workspace.compute(job, assessment.assess, of.folder, list(chosen.values()), settings.seed)
    made = [NewRun(of.model, of.revision, settings, of.image_ids, of.versions, found) for found in solutions]
    return made, Elbow(model=of.model, points=points, suggested_k=suggested_k(points)) if curve else None

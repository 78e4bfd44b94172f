import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from deeptag.clustering import kmeans
from deeptag.clustering.elbow import suggested_k
from deeptag.clustering.kmeans import Partition
from deeptag.core.arrays import Ids
from deeptag.core.clustering import ClusteringRequest, ClusteringResult, Elbow, ElbowPoint, RunSettings
from deeptag.core.errors import InvalidInput
from deeptag.core.jobs import Job
from deeptag.core.scope import Scope
from deeptag.jobs.dispatch import JobQueue
from deeptag.jobs.running import JobRunner, RunningJob
from deeptag.jobs.workers import WorkerPool
from deeptag.storage import filtering, images, runs, spaces, vectors
from deeptag.storage.catalogue import Catalogue, View
from deeptag.storage.spaces import Space

CLUSTERING = "clustering"


@dataclass(frozen=True)
class _Selection:
    space: Space
    image_ids: Ids
    versions: Ids


class ClusteringService:
    def __init__(self, catalogue: Catalogue, pool: WorkerPool, jobs: JobQueue, scratch: Path) -> None:
        self._catalogue = catalogue
        self._pool = pool
        self._jobs = jobs
        self._scratch = scratch

    def handle_jobs(self, runner: JobRunner) -> None:
        runner.handle(CLUSTERING, ClusteringRequest, self._run)

    def cluster(self, scope: Scope, name: str, request: ClusteringRequest) -> Job:
        with self._catalogue.view(scope, name, "curate") as view:
            for space in _spaces(view, request):
                _checked_size(view, space, request)
        return self._jobs.start(scope, view.id, CLUSTERING, request)

    def _run(self, job: RunningJob, request: ClusteringRequest) -> ClusteringResult:
        with job.view() as view:
            chosen = _spaces(view, request)
            selected = filtering.matching(view, request.filter)
            lacking = {
                space.model: images.count(view, selected, vectors.lacking(space.id)) for space in chosen
            }
            job.total = sum(
                len({*request.k, *_curve(request, _checked_size(view, space, request))}) for space in chosen
            )
        elbows: list[Elbow] = []
        made: list[tuple[_Selection, Partition]] = []
        for space in chosen:
            with tempfile.TemporaryDirectory(dir=self._scratch, ignore_cleanup_errors=True) as folder:
                selection = _write_selection(job, space, request, Path(folder))
                curve = _curve(request, len(selection.image_ids))
                partitions = self._partitions(job, Path(folder), request, sorted({*request.k, *curve}))
            if curve:
                points = [
                    ElbowPoint(k=k, inertia=float(np.square(partitions[k].distances).sum())) for k in curve
                ]
                elbows.append(Elbow(model=space.model, points=points, suggested_k=suggested_k(points)))
            for k in dict.fromkeys(request.k or [elbows[-1].suggested_k]):
                if (distinct := partitions[k].clusters.max()) < k:
                    raise InvalidInput(
                        f"K = {k} is above the number of different pictures selected, {distinct}"
                    )
                made.append((selection, partitions[k]))
        settings = RunSettings.model_validate(request, from_attributes=True)
        # One commit, so that a job which is run again after a crash leaves no second set of runs.
        with job.edit() as edit:
            stored = runs.of_job(edit, job.id) or [
                runs.add(
                    edit,
                    job.id,
                    of.space,
                    settings,
                    of.image_ids,
                    of.versions,
                    found.clusters,
                    found.distances,
                )
                for of, found in made
            ]
        return ClusteringResult(
            runs=stored,
            elbows=elbows,
            without_vector={model: count for model, count in lacking.items() if count},
        )

    def _partitions(
        self, job: RunningJob, folder: Path, request: ClusteringRequest, ks: list[int]
    ) -> dict[int, Partition]:
        job.wait_for(self._pool.submit(kmeans.prepare, folder, request.seed, request.normalise, request.pca))
        partitions = {}
        for k, pending in self._pool.in_order(
            ks, lambda k: self._pool.submit(kmeans.partition, folder, k, request.seed)
        ):
            partitions[k] = job.wait_for(pending)
            job.advance()
        return partitions


def _spaces(view: View, request: ClusteringRequest) -> list[Space]:
    named = [spaces.ready_space(view, model) for model in dict.fromkeys(request.models)]
    return named or [spaces.ready_space(view, None)]


def _curve(request: ClusteringRequest, size: int) -> range:
    return range(1, min(request.elbow_max_k, size) + 1) if request.elbow or not request.k else range(0)


def _checked_size(view: View, space: Space, request: ClusteringRequest) -> int:
    size = vectors.count(view, space, request.filter)
    if size == 0:
        if images.count(view, filtering.matching(view, request.filter)):
            cause = f"none of the images has a vector from '{space.model}'; choose another backbone"
        elif images.count(view):
            cause = f"no image in '{view.name}' matches the filter"
        else:
            cause = f"'{view.name}' has no images"
        raise InvalidInput(f"there is nothing to cluster: {cause}")
    if max(request.k, default=0) > size:
        raise InvalidInput(f"K = {max(request.k)} is above the number of images selected, {size}")
    if request.pca and request.pca > min(size, space.dimension):
        raise InvalidInput(
            f"PCA cannot keep {request.pca} components of {size} images with {space.dimension} numbers each"
        )
    return size


def _write_selection(job: RunningJob, space: Space, request: ClusteringRequest, folder: Path) -> _Selection:
    image_ids, versions = [], []
    with job.view() as view, (folder / kmeans.VECTORS_FILE).open("wb") as file:
        shape = (_checked_size(view, space, request), space.dimension)
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": shape})
        for block in vectors.selected(view, space, request.filter):
            file.write(block.vectors.data)
            image_ids.append(block.image_ids)
            versions.append(block.versions)
    return _Selection(space, np.concatenate(image_ids), np.concatenate(versions))

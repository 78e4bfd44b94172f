from functools import partial
from pathlib import Path

from deeptag.clustering import derivation, kmeans, maps, study, tag_audit
from deeptag.clustering.solving import check_size, curve_up_to, solve
from deeptag.clustering.workspace import Workspace, selected_count
from deeptag.core.clustering import ClusteringRequest, ClusteringResult, RunSettings
from deeptag.core.jobs import Job
from deeptag.core.maps import MapRequest
from deeptag.core.scope import Scope
from deeptag.core.studies import StudyRequest
from deeptag.core.tagging import TagAudit
from deeptag.jobs.dispatch import JobQueue
from deeptag.jobs.running import JobRunner, RunningJob
from deeptag.jobs.workers import WorkerPool
from deeptag.storage import filtering, images, runs, spaces, vectors
from deeptag.storage.blobs import BlobStore
from deeptag.storage.catalogue import Catalogue, View
from deeptag.storage.spaces import Space

CLUSTERING = "clustering"


class ClusteringService:
    def __init__(
        self, catalogue: Catalogue, blobs: BlobStore, pool: WorkerPool, jobs: JobQueue, scratch: Path
    ) -> None:
        self._catalogue = catalogue
        self._workspace = Workspace(blobs, pool, scratch)
        self._jobs = jobs

    def handle_jobs(self, runner: JobRunner) -> None:
        runner.handle(CLUSTERING, ClusteringRequest, self._run)
        runner.handle(study.STUDY, StudyRequest, partial(study.run, self._workspace, self._jobs))
        runner.handle(
            derivation.DERIVATION, derivation.RunDerivation, partial(derivation.run, self._workspace)
        )
        runner.handle(maps.MAP, MapRequest, partial(maps.run, self._workspace))
        runner.handle(tag_audit.TAG_AUDIT, TagAudit, partial(tag_audit.run, self._workspace))

    def cluster(self, scope: Scope, name: str, request: ClusteringRequest) -> Job:
        with self._catalogue.view(scope, name, "curate") as view:
            _checked_sizes(view, request)
        return self._jobs.start(scope, view.id, CLUSTERING, request)

    def _run(self, job: RunningJob, request: ClusteringRequest) -> ClusteringResult:
        max_k = request.elbow_max_k if request.elbow or not request.k else None
        with job.view() as view:
            sizes = _checked_sizes(view, request)
            selected = filtering.matching(view, request.filter)
            lacking = {
                space.model: images.count(view, selected, vectors.lacking(space.id)) for space in sizes
            }
        job.total = sum(len({*request.k, *curve_up_to(max_k, size)}) for size in sizes.values())
        for _ in range(min(job.total, self._workspace.pool.size)):
            self._workspace.pool.submit(kmeans.warm_up)
        settings = RunSettings.model_validate(request, from_attributes=True)
        made, elbows = [], []
        for space in sizes:
            with self._workspace.selection(job, space.model, space.revision, request.filter) as selection:
                new, elbow = solve(self._workspace, job, selection, settings, request.k, max_k)
            made += new
            elbows += [elbow] if elbow else []
        # One commit, so that a job which is run again after a crash leaves no second set of runs.
        with job.edit() as edit:
            stored = runs.of_job(edit, job.id) or [runs.add(edit, job.id, run) for run in made]
        without_vector = {model: count for model, count in lacking.items() if count}
        return ClusteringResult(runs=stored, elbows=elbows, without_vector=without_vector)


def _checked_sizes(view: View, request: ClusteringRequest) -> dict[Space, int]:
    chosen = [spaces.ready_space(view, model) for model in request.models] or [spaces.ready_space(view, None)]
    sizes = {space: selected_count(view, space, request.filter, "cluster") for space in chosen}
    for space, size in sizes.items():
        check_size(request.k, request.pca, size, space.dimension)
    return sizes

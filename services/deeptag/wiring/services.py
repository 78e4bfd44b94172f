"""Building each service on whichever seams the process has."""

import logging
import shutil
import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from deeptag.clustering.service import ClusteringService
from deeptag.core.errors import explained_error
from deeptag.core.services import Search
from deeptag.core.settings import Settings
from deeptag.ingestion import study_vectors
from deeptag.ingestion.remote import jobs as remote_jobs
from deeptag.ingestion.service import IngestionService
from deeptag.ingestion.sheets import jobs as sheet_jobs
from deeptag.ingestion.tools import Tools
from deeptag.ingestion.vocabularies import jobs as vocabulary_jobs
from deeptag.jobs.dispatch import JobQueue
from deeptag.jobs.embedding import FileEmbedder
from deeptag.jobs.embedding_tasks import EmbedderRecipe
from deeptag.jobs.running import JobRunner
from deeptag.jobs.workers import WorkerPool
from deeptag.search.duplicates.keeping import Reports
from deeptag.search.duplicates.verifier import Verifier
from deeptag.search.indexes import Indexes
from deeptag.search.query_pictures import QueryPictures
from deeptag.search.service import SearchService
from deeptag.storage import reclaiming
from deeptag.storage.blobs import BlobStore
from deeptag.storage.catalogue import Catalogue

# Background work yields the cores to searches, which have workers of their own.
BACKGROUND_NICENESS = 15
_SEARCH_WORKER_IDLE_SECONDS = 1800
_SNAPSHOT_SECONDS = 600
_TEND_SECONDS = 3
_RECLAIM_SECONDS = 6 * 3600

log = logging.getLogger(__name__)


def clear_scratch(settings: Settings) -> None:
    shutil.rmtree(settings.scratch, ignore_errors=True)
    settings.scratch.mkdir(parents=True, exist_ok=True)


@dataclass
class Services:
    settings: Settings
    catalogue: Catalogue
    blobs: BlobStore
    jobs: JobQueue
    runner: JobRunner
    ending: ExitStack
    """Unwinds once the runner has been told to stop."""

    def ingestion(self, recipe: EmbedderRecipe, search: Search, *, has_replicas: bool) -> IngestionService:
        embedder = self.embedder(self.pool(niceness=BACKGROUND_NICENESS), recipe)
        service = IngestionService(self.settings, self.catalogue, self.blobs, embedder, self.jobs, search)
        service.handle_jobs(self.runner, None if has_replicas else self.indexes, has_replicas=has_replicas)
        reports = Reports()
        tools = Tools(
            self.settings,
            self.catalogue,
            self.blobs,
            self.jobs,
            embedder,
            service.intake,
            service.sources,
            self.every,
            lambda view: reports.of(view, view).pairs,
        )
        for area in (remote_jobs, sheet_jobs, vocabulary_jobs, study_vectors):
            area.handle_jobs(self.runner, tools)
        grace = timedelta(hours=self.settings.reclaim_after_hours)
        self.every(
            _RECLAIM_SECONDS, lambda: reclaiming.reclaim(self.catalogue.database, self.blobs, grace), first=60
        )
        return service

    def search(self, recipe: EmbedderRecipe) -> SearchService:
        indexes = self.indexes
        self.ending.callback(indexes.close)
        self.every(_TEND_SECONDS, indexes.tend, first=0)
        self.every(_SNAPSHOT_SECONDS, indexes.save_snapshots)
        pool = self.pool(idle_seconds=_SEARCH_WORKER_IDLE_SECONDS)
        pictures = QueryPictures(self.blobs, self.embedder(pool, recipe))
        service = SearchService(self.catalogue, indexes, pictures, self._verifier(pool), self.jobs)
        service.handle_jobs(self.runner, self._verifier(self.computing))
        return service

    def clustering(self) -> ClusteringService:
        service = ClusteringService(
            self.catalogue, self.blobs, self.computing, self.jobs, self.settings.scratch
        )
        service.handle_jobs(self.runner)
        return service

    def embedder(self, pool: WorkerPool, recipe: EmbedderRecipe) -> FileEmbedder:
        return FileEmbedder(pool, recipe, self.settings, self.catalogue, self.blobs)

    def every(self, seconds: float, chore: Callable[[], object], first: float | None = None) -> None:
        """Only in a process that stays, which is one whose runner is patient."""

        def repeat(pause: float) -> None:
            while not self.runner.stopping.wait(pause):
                pause = seconds
                try:
                    chore()
                except Exception as error:
                    log.warning("a periodic task failed: %s", error, exc_info=explained_error(error) is None)

        if self.runner.patient:
            threading.Thread(target=repeat, args=[seconds if first is None else first], daemon=True).start()

    @cached_property
    def indexes(self) -> Indexes:
        return Indexes(self.catalogue, self.blobs, self.settings.scratch)

    @cached_property
    def computing(self) -> WorkerPool:
        return self.pool(niceness=BACKGROUND_NICENESS, idle_seconds=10)

    def _verifier(self, pool: WorkerPool) -> Verifier:
        return Verifier(self.settings, self.catalogue, self.blobs, pool)

    def pool(self, niceness: int = 0, idle_seconds: float = 60) -> WorkerPool:
        pool = WorkerPool(self.settings.workers, niceness=niceness, idle_seconds=idle_seconds)
        self.ending.callback(pool.close)
        return pool

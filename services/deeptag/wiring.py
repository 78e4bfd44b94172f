"""From settings to the services of one process."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from deeptag.backbones.local import OnnxEmbedder
from deeptag.clustering.service import ClusteringService
from deeptag.core.settings import Settings
from deeptag.gateway.backend import Backend
from deeptag.ingestion.service import IngestionService
from deeptag.jobs.dispatch import JobQueue, ThreadDispatcher
from deeptag.jobs.embedding import FileEmbedder
from deeptag.jobs.embedding_tasks import EmbedderRecipe
from deeptag.jobs.running import JobRunner
from deeptag.jobs.workers import WorkerPool
from deeptag.search.duplicates.verifier import Verifier
from deeptag.search.indexes import Indexes
from deeptag.search.query_pictures import QueryPictures
from deeptag.search.service import SearchService
from deeptag.storage.blobs import FolderBlobStore
from deeptag.storage.catalogue import Catalogue
from deeptag.storage.database import SqliteDatabase

# Background work yields the cores to searches, which have workers of their own.
_BACKGROUND_NICENESS = 15
_SEARCH_WORKER_IDLE_SECONDS = 1800


@contextmanager
def embedded(settings: Settings, *, resume_jobs: bool) -> Iterator[Backend]:
    """Every service in this process. The caller holds the data directory's lock."""
    shutil.rmtree(settings.scratch, ignore_errors=True)
    settings.scratch.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        database = SqliteDatabase(settings.data / "catalogue.sqlite")
        stack.callback(database.close)
        catalogue = Catalogue(database)
        blobs = FolderBlobStore(settings.data / "blobs", settings.scratch)
        indexes = Indexes(catalogue, blobs, settings.scratch)
        stack.callback(indexes.save_snapshots)

        runner = JobRunner(catalogue)
        dispatcher = ThreadDispatcher(catalogue, runner)
        stack.callback(dispatcher.wait)
        jobs = JobQueue(catalogue, dispatcher)

        importing = WorkerPool(settings.workers, niceness=_BACKGROUND_NICENESS)
        computing = WorkerPool(settings.workers, niceness=_BACKGROUND_NICENESS, idle_seconds=10)
        searching = WorkerPool(settings.workers, idle_seconds=_SEARCH_WORKER_IDLE_SECONDS)
        for pool in (importing, computing, searching):
            stack.callback(pool.close)
        stack.callback(runner.stopping.set)

        recipe = EmbedderRecipe(OnnxEmbedder, (settings.model_cache, settings.weights_dir))
        pictures = QueryPictures(blobs, FileEmbedder(searching, recipe, settings))
        search = SearchService(
            catalogue, indexes, pictures, Verifier(settings, catalogue, blobs, searching), jobs
        )
        search.handle_jobs(runner, Verifier(settings, catalogue, blobs, computing))
        ingestion = IngestionService(
            settings, catalogue, blobs, FileEmbedder(importing, recipe, settings), jobs, search
        )
        clustering = ClusteringService(catalogue, computing, jobs, settings.scratch)
        ingestion.handle_jobs(runner)
        clustering.handle_jobs(runner)
        if resume_jobs:
            dispatcher.resume_interrupted()
        yield Backend(settings, catalogue, blobs, jobs, ingestion, search, clustering)

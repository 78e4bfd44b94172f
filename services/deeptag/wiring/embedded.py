from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from deeptag.backbones.local import OnnxEmbedder
from deeptag.core.settings import Settings
from deeptag.gateway.backend import Backend
from deeptag.gateway.renditions import Renditions
from deeptag.jobs.dispatch import JobQueue, ThreadDispatcher
from deeptag.jobs.embedding_tasks import EmbedderRecipe
from deeptag.jobs.running import JobRunner
from deeptag.storage.backups import CATALOGUE_FILE
from deeptag.storage.blobs import FolderBlobStore
from deeptag.storage.catalogue import Catalogue
from deeptag.storage.database import SqliteDatabase
from deeptag.wiring.classification import classification
from deeptag.wiring.services import Services, clear_scratch

_RECOVERY_SECONDS = 2


@contextmanager
def embedded(settings: Settings, *, stays: bool) -> Iterator[Backend]:
    """Every service in this process. The caller holds the data directory's lock.

    A server `stays`, and takes up unfinished jobs. A single command does only what it was asked to.
    """
    clear_scratch(settings)
    with closing(SqliteDatabase(settings.data / CATALOGUE_FILE)) as database, ExitStack() as ending:
        catalogue = Catalogue(database)
        blobs = FolderBlobStore(settings.data / "blobs", settings.scratch)
        runner = JobRunner(catalogue, patient=stays)
        dispatcher = ThreadDispatcher(catalogue, runner)
        ending.callback(dispatcher.wait)
        services = Services(settings, catalogue, blobs, JobQueue(catalogue, dispatcher), runner, ending)

        recipe = EmbedderRecipe(OnnxEmbedder, (settings.model_cache, settings.weights_dir))
        search = services.search(recipe)
        ingestion = services.ingestion(recipe, search, has_replicas=False)
        clustering = services.clustering()
        classifying, applier = classification(services, recipe)
        ending.callback(runner.stopping.set)
        services.every(_RECOVERY_SECONDS, dispatcher.resume_unfinished, first=0)
        renditions = Renditions(settings, blobs, services.pool())
        yield Backend(
            settings, catalogue, blobs, services.jobs, ingestion, search, clustering, classifying, renditions
        )
        if not stays:
            # A server does this as it runs.
            applier.follow_arrivals()

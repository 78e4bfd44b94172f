import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

import prometheus_client
import psycopg
from google.protobuf.descriptor import ServiceDescriptor

from deeptag.core.cluster_settings import ClusterSettings, ServiceName
from deeptag.core.errors import Unavailable
from deeptag.gateway.backend import Backend
from deeptag.gateway.renditions import Renditions
from deeptag.ingestion.folder_import import IMPORT_PART
from deeptag.jobs.dispatch import JobQueue
from deeptag.jobs.embedding_tasks import EmbedderRecipe, triton_embedder
from deeptag.jobs.postgres_queue import QueueDispatcher, QueueWorker, create_queue
from deeptag.jobs.running import JobRunner
from deeptag.jobs.workers import WorkerPool
from deeptag.rpc import servicers
from deeptag.rpc.channel import ServiceChannel
from deeptag.rpc.classification import ClassificationClient, classification_calls
from deeptag.rpc.clients import ClusteringClient, IngestionClient, SearchClient
from deeptag.rpc.server import serving
from deeptag.rpc.v1 import classification_pb2, clustering_pb2, ingestion_pb2, search_pb2
from deeptag.storage.catalogue import Catalogue
from deeptag.storage.migrations import upgrade
from deeptag.storage.postgres import PostgresDatabase, connection_string
from deeptag.storage.s3 import S3BlobStore
from deeptag.wiring.classification import classification
from deeptag.wiring.services import Services, clear_scratch

CONTRACTS: dict[ServiceName, ServiceDescriptor] = {
    "ingestion": ingestion_pb2.DESCRIPTOR.services_by_name["IngestionService"],
    "search": search_pb2.DESCRIPTOR.services_by_name["SearchService"],
    "clustering": clustering_pb2.DESCRIPTOR.services_by_name["ClusteringService"],
    "classification": classification_pb2.DESCRIPTOR.services_by_name["ClassificationService"],
}

log = logging.getLogger(__name__)


def migrate(settings: ClusterSettings) -> None:
    conninfo = connection_string(settings)

    def attempt() -> None:
        with closing(PostgresDatabase(conninfo)) as database, database.exclusive("migration"):
            S3BlobStore.of(settings).create_bucket()
            create_queue(conninfo)
            # Last, since services take a current schema to mean that all is ready.
            with database.write() as connection:
                upgrade(connection)

    _until_available(attempt)


@contextmanager
def gateway(settings: ClusterSettings) -> Iterator[Backend]:
    with ExitStack() as ending:
        database, dispatcher = _connected(settings, ending)
        catalogue, blobs = Catalogue(database), S3BlobStore.of(settings)
        yield Backend(
            settings,
            catalogue,
            blobs,
            JobQueue(catalogue, dispatcher),
            IngestionClient(_channel(settings, "ingestion", ending)),
            SearchClient(_channel(settings, "search", ending)),
            ClusteringClient(_channel(settings, "clustering", ending)),
            ClassificationClient(
                _channel(settings, "classification", ending) if settings.classification_address else None
            ),
            # One worker, since a gateway has little memory and is scaled by replicas.
            Renditions(settings, blobs, ending.enter_context(closing(WorkerPool(1)))),
        )


@contextmanager
def service(settings: ClusterSettings, name: ServiceName) -> Iterator[None]:
    """Ready once the block is entered. On leaving it, calls drain and running jobs go back to the queue."""
    with ExitStack() as ending:
        database, dispatcher = _connected(settings, ending)
        catalogue = Catalogue(database)
        runner = JobRunner(catalogue, patient=True)
        worker = QueueWorker(connection_string(settings), database, dispatcher, runner)
        ending.callback(worker.wait)
        services = Services(
            settings, catalogue, S3BlobStore.of(settings), JobQueue(catalogue, dispatcher), runner, ending
        )
        calls = _calls(settings, name, services)
        ending.callback(runner.stopping.set)

        prometheus_client.start_http_server(settings.metrics_port, settings.host)
        declare_ready = ending.enter_context(serving(settings, CONTRACTS[name], calls))
        _until_available(catalogue.check)
        if whole_jobs := [kind for kind in runner.kinds if kind != IMPORT_PART]:
            worker.start(whole_jobs, at_once=4 if name == "ingestion" else 2)
        if IMPORT_PART in runner.kinds:
            worker.start([IMPORT_PART], at_once=2)
        declare_ready()
        yield


def _calls(settings: ClusterSettings, name: ServiceName, services: Services) -> servicers.Calls:
    recipe = EmbedderRecipe(triton_embedder, (settings.triton_address, name == "search"))
    if name == "ingestion":
        search = SearchClient(_channel(settings, "search", services.ending))
        return servicers.ingestion_calls(services.ingestion(recipe, search, has_replicas=True))
    if name == "search":
        return servicers.search_calls(services.search(recipe))
    if name == "clustering":
        return servicers.clustering_calls(services.clustering())
    return classification_calls(classification(services, recipe)[0])


def _connected(settings: ClusterSettings, ending: ExitStack) -> tuple[PostgresDatabase, QueueDispatcher]:
    clear_scratch(settings)
    conninfo = connection_string(settings)
    return ending.enter_context(closing(PostgresDatabase(conninfo))), ending.enter_context(
        closing(QueueDispatcher(conninfo))
    )


def _channel(settings: ClusterSettings, name: ServiceName, ending: ExitStack) -> ServiceChannel:
    assert settings.service_token is not None
    address, token = getattr(settings, f"{name}_address"), settings.service_token.get_secret_value()
    return ending.enter_context(
        closing(ServiceChannel(address, token, CONTRACTS[name], settings.decode_timeout))
    )


def _until_available(attempt: Callable[[], None]) -> None:
    while True:
        try:
            return attempt()
        except (Unavailable, psycopg.OperationalError) as error:
            # The cause tells a wrong password from a server that is still starting.
            log.warning("waiting: %s", getattr(error.__cause__, "orig", None) or error)
            time.sleep(1)

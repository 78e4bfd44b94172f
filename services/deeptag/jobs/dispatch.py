import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

from pydantic import BaseModel

from deeptag.core.jobs import Job
from deeptag.core.scope import Scope
from deeptag.jobs import records
from deeptag.jobs.running import JobRunner
from deeptag.storage import tables
from deeptag.storage.catalogue import Catalogue, Edit

log = logging.getLogger(__name__)


class Dispatcher(Protocol):
    def dispatch(self, job_id: int, kind: str) -> None:
        """See that a queued job is run. Dispatching it twice runs it once."""


class JobQueue:
    """Starts and resumes jobs; a job is stored before it is dispatched, so a crash cannot lose it."""

    def __init__(self, catalogue: Catalogue, dispatcher: Dispatcher) -> None:
        self._catalogue = catalogue
        self._dispatcher = dispatcher

    def start(self, scope: Scope, collection: str | int, kind: str, request: BaseModel) -> Job:
        return self._dispatched(scope, collection, lambda edit: records.add(edit, kind, request))

    def start_once(self, scope: Scope, collection: str | int, kind: str, request: BaseModel) -> Job:
        """Unless the same job is already waiting to start."""
        return self._dispatched(
            scope,
            collection,
            lambda edit: records.waiting(edit, kind, request) or records.add(edit, kind, request),
        )

    def resume(self, scope: Scope, job_id: int) -> Job:
        collection = self._catalogue.collection_of(scope, tables.jobs, job_id)
        return self._dispatched(scope, collection, lambda edit: records.requeue(edit, job_id))

    def _dispatched(self, scope: Scope, collection: str | int, store: Callable[[Edit], Job]) -> Job:
        with self._catalogue.edit(scope, collection) as edit:
            job = store(edit)
        self._dispatcher.dispatch(job.id, job.kind)
        return job


class ThreadDispatcher:
    """Embedded mode. A thread steers each job, and worker processes do its computing."""

    def __init__(self, catalogue: Catalogue, runner: JobRunner) -> None:
        self._runner = runner
        # A lane a kind, so that clustering does not wait behind a queue of imports.
        self._lanes: dict[str, ThreadPoolExecutor] = {}
        # This process alone holds the catalogue, so whatever is marked as running was interrupted.
        with catalogue.database.write() as connection:
            self._interrupted = records.unfinished(connection)
            for job in self._interrupted:
                records.update(connection, job.id, "running", status="queued")

    def resume_interrupted(self) -> None:
        for job in self._interrupted:
            self.dispatch(job.id, job.kind)

    def dispatch(self, job_id: int, kind: str) -> None:
        if not self._runner.stopping.is_set():
            self._lanes.setdefault(kind, ThreadPoolExecutor(2, thread_name_prefix=kind)).submit(
                self._run, job_id
            )

    def wait(self) -> None:
        for lane in list(self._lanes.values()):
            lane.shutdown()

    def _run(self, job_id: int) -> None:
        try:
            self._runner.run(job_id)
        except Exception:
            log.exception("job %s could not be recorded; it resumes at the next start", job_id)

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

import sqlalchemy as sa
from pydantic import BaseModel

from deeptag.core.errors import Unavailable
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

    def start(
        self, scope: Scope, collection: str | int, kind: str, request: BaseModel, parent_id: int | None = None
    ) -> Job:
        return self._dispatched(scope, collection, lambda edit: records.add(edit, kind, request, parent_id))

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
        self._taken: set[int] = set()
        self._lock = threading.Lock()
        self._catalogue = catalogue
        # This process alone holds the catalogue, so whatever is marked as running was interrupted.
        for job in self._unfinished():
            with catalogue.database.write() as connection:
                records.update(connection, job.id, "running", status="queued")

    def resume_unfinished(self) -> None:
        """Those that were interrupted, that are waiting out a fault, or that came with a restored backup."""
        for job in self._unfinished():
            self.dispatch(job.id, job.kind)

    def dispatch(self, job_id: int, kind: str) -> None:
        with self._lock:
            if job_id not in self._taken and not self._runner.stopping.is_set():
                self._taken.add(job_id)
                lane = self._lanes.setdefault(kind, ThreadPoolExecutor(2, thread_name_prefix=kind))
                lane.submit(self._run, job_id)

    def wait(self) -> None:
        with self._lock:
            lanes = list(self._lanes.values())
        for lane in lanes:
            lane.shutdown()

    def _unfinished(self) -> list[sa.Row[*tuple[Any, ...]]]:
        with self._catalogue.database.read() as connection:
            return records.unfinished(connection)

    def _run(self, job_id: int) -> None:
        try:
            self._runner.run(job_id)
        except Unavailable as error:
            log.warning("job %s cannot be recorded: %s", job_id, error)
        finally:
            with self._lock:
                self._taken.remove(job_id)

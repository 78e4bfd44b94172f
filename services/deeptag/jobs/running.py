"""Running one job and recording how it ends, whichever dispatcher started it."""

import concurrent.futures
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar

import sqlalchemy as sa
from pydantic import BaseModel

from deeptag.core import metrics
from deeptag.core.errors import DeepTagError, Overloaded, Unavailable, explained_error
from deeptag.core.jobs import UNFINISHED, JobResult, JobStatus
from deeptag.core.scope import Scope
from deeptag.core.tracing import tracing
from deeptag.jobs import records
from deeptag.jobs.workers import WorkerDied
from deeptag.storage.catalogue import Catalogue, Edit, View
from deeptag.storage.statements import now
from deeptag.storage.tables import jobs

Result = TypeVar("Result")
Request = TypeVar("Request", bound=BaseModel)

_REPORT_SECONDS = 0.4

log = logging.getLogger(__name__)


class JobStopped(Exception):
    """Raised inside a job that was cancelled or taken over, or whose process is stopping."""


class RunningJob:
    def __init__(
        self, catalogue: Catalogue, row: sa.Row[*tuple[Any, ...]], stopping: threading.Event
    ) -> None:
        self.id: int = row.id
        self.scope = Scope.model_validate(row.scope)
        self.done = 0
        self.total: int | None = None
        self.result_so_far: JobResult | None = None
        self.collection_id: int = row.collection_id
        # An outage can free a job's lock while it runs, so the record says which attempt may still write.
        self._still_ours = (jobs.c.id == row.id) & (jobs.c.attempt == row.attempt)
        self._catalogue = catalogue
        self._stopping = stopping
        self._next_report = 0.0
        self._reported: tuple[int, int | None] | None = None

    def view(self) -> AbstractContextManager[View]:
        return self._catalogue.view(self.scope, self.collection_id)

    @contextmanager
    def edit(self) -> Iterator[Edit]:
        ours = sa.select(jobs.c.id).where(self._still_ours).with_for_update(read=True)
        with self._catalogue.edit(self.scope, self.collection_id) as edit:
            if edit.connection.scalar(ours) is None:
                raise JobStopped
            yield edit

    def record(self, connection: sa.Connection, **values: Any) -> bool:
        """Store its progress. False if the job is gone, or another runner has it."""
        change = jobs.update().where(self._still_ours).values(done=self.done, total=self.total, **values)
        return connection.execute(change).rowcount == 1

    @property
    def process_is_stopping(self) -> bool:
        return self._stopping.is_set()

    def see_everything(self) -> None:
        self.scope = self.scope.seeing_all()

    def advance(self, steps: int = 1) -> None:
        """Count finished work. This is also where a job learns that it must stop."""
        self.done += steps
        if self._stopping.is_set():
            raise JobStopped
        if time.monotonic() < self._next_report:
            return
        database = self._catalogue.database
        if self._reported != (self.done, self.total):
            self._reported = (self.done, self.total)
            with database.write() as connection:
                self.record(connection)
        with database.read() as connection:
            if connection.scalar(sa.select(jobs.c.stop_requested).where(self._still_ours)) is not False:
                raise JobStopped
        self._next_report = time.monotonic() + _REPORT_SECONDS

    def wait_for(self, future: concurrent.futures.Future[Result]) -> Result:
        while not concurrent.futures.wait([future], _REPORT_SECONDS).done:
            self.advance(0)
        return future.result()


class JobRunner:
    def __init__(self, catalogue: Catalogue, *, patient: bool) -> None:
        """A patient runner lets a job wait out a full disk or a server that is down, instead of failing it."""
        self.patient = patient
        self.stopping = threading.Event()
        self._catalogue = catalogue
        self._handlers: dict[str, Callable[[RunningJob, Any], JobResult]] = {}

    def handle(
        self, kind: str, request_type: type[Request], handler: Callable[[RunningJob, Request], JobResult]
    ) -> None:
        """A handler may be run again from the start after an interruption, and must then do no harm."""
        self._handlers[kind] = lambda job, request: handler(job, request_type.model_validate(request))

    @property
    def kinds(self) -> list[str]:
        return list(self._handlers)

    def run(self, job_id: int) -> None:
        """Takes the job over from any runner that still has it."""
        database = self._catalogue.database
        with database.write() as connection:
            claim = (
                jobs.update()
                .where(jobs.c.id == job_id, jobs.c.status.in_(UNFINISHED))
                .values(status="running", attempt=jobs.c.attempt + 1)
            )
            row = None if self.stopping.is_set() else connection.execute(claim.returning(jobs)).first()
        if row is None:
            return
        job = RunningJob(self._catalogue, row, self.stopping)
        with tracing(row.request_id, None), metrics.RUNNING_JOBS.track_inprogress():
            status, error = self._outcome(job, row.kind, row.request)
            facts = {"job": job_id, "kind": row.kind, "status": status, "done": job.done}
            log.info("job %s: %s", job_id, error or status, extra={"facts": facts})
        ending: dict[str, Any] = {
            "status": status,
            "error": error and {"kind": error.kind, "detail": str(error)},
        }
        if status != "queued":
            result = job.result_so_far and job.result_so_far.model_dump(mode="json")
            ending |= {"finished_at": now(), "result": result}
            metrics.JOBS.labels(row.kind, status).inc()
        with database.write() as connection:
            if job.record(connection, **ending) and status != "queued":
                records.drop_parts(connection, job_id)

    def _outcome(self, job: RunningJob, kind: str, request: Any) -> tuple[JobStatus, DeepTagError | None]:
        try:
            job.advance(0)
            job.result_so_far = self._handlers[kind](job, request)
        except Exception as error:
            if self.stopping.is_set():
                return "queued", None
            if isinstance(error, JobStopped):
                return "cancelled", None
            if not (known := explained_error(error)):
                log.exception("job %s failed", job.id)
                return "failed", DeepTagError(
                    "an internal error stopped the job; the server's log has the details"
                )
            # A call that kills its worker would do so again.
            passing = isinstance(known, Unavailable | Overloaded) and not isinstance(known, WorkerDied)
            return "queued" if passing and self.patient else "failed", known
        return "succeeded", None

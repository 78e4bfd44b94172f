"""Cluster mode's dispatcher: Procrastinate hands each job to one replica of the service that runs its kind.

The catalogue's job record stays the truth. A replica holds a database lock while it runs a job, so a job
that is unfinished and unlocked has lost its replica, or its place in the queue, and is dispatched again.
"""

import asyncio
import hashlib
import logging
import threading
from collections.abc import Sequence
from contextlib import suppress

import procrastinate
import psycopg
from procrastinate.exceptions import AlreadyEnqueued, ProcrastinateException
from procrastinate.jobs import Status
from procrastinate.schema import SchemaManager
from psycopg.conninfo import make_conninfo
from psycopg_pool import ConnectionPool

from deeptag.core.errors import Unavailable
from deeptag.jobs import records
from deeptag.jobs.running import JobRunner
from deeptag.storage.postgres import PostgresDatabase

_TASK = "run_job"
_RECOVERY_SECONDS = 3
# The queue holds nothing that the catalogue lacks, so a new layout starts empty instead of being migrated.
_SCHEMA = f"queue_{hashlib.sha256(SchemaManager.get_schema().encode()).hexdigest()[:10]}"

log = logging.getLogger(__name__)


def create_queue(conninfo: str) -> None:
    with psycopg.connect(_in_queue_schema(conninfo)) as connection:
        if connection.execute("SELECT 1 FROM pg_namespace WHERE nspname = %s", [_SCHEMA]).fetchone() is None:
            connection.execute(f"CREATE SCHEMA {_SCHEMA}".encode())
            connection.execute(SchemaManager.get_schema())


def _in_queue_schema(conninfo: str) -> str:
    return make_conninfo(conninfo, options=f"-c search_path={_SCHEMA}")


class QueueDispatcher:
    def __init__(self, conninfo: str) -> None:
        self._pool = ConnectionPool(
            _in_queue_schema(conninfo),
            min_size=0,
            max_size=2,
            timeout=2,
            # Or the pauses between its tries would grow, and outlast a long outage by minutes.
            reconnect_timeout=1,
            check=ConnectionPool.check_connection,
            open=True,
        )
        self._app = procrastinate.App(connector=procrastinate.SyncPsycopgConnector()).open(self._pool)

    def dispatch(self, job_id: int, kind: str) -> None:
        try:
            with suppress(AlreadyEnqueued):
                self._app.configure_task(_TASK, queue=kind, queueing_lock=str(job_id)).defer(job_id=job_id)
        except ProcrastinateException as error:
            log.warning("job %s is stored but not yet queued: %s", job_id, type(error).__name__)

    def close(self) -> None:
        self._pool.close(timeout=1)


class QueueWorker:
    """Runs this process's kinds of job until the runner stops, through any outage of the database."""

    def __init__(
        self, conninfo: str, database: PostgresDatabase, dispatcher: QueueDispatcher, runner: JobRunner
    ) -> None:
        self._conninfo = _in_queue_schema(conninfo)
        self._database = database
        self._dispatcher = dispatcher
        self._runner = runner
        self._threads: list[threading.Thread] = []

    def start(self, kinds: Sequence[str], at_once: int) -> None:
        """One lane. Jobs that wait for other jobs need a different lane from those."""
        self._threads.append(threading.Thread(target=self._keep_working, args=(kinds, at_once), daemon=True))
        self._threads[-1].start()

    def wait(self) -> None:
        for thread in self._threads:
            thread.join(10)

    def _keep_working(self, kinds: Sequence[str], at_once: int) -> None:
        while not self._runner.stopping.is_set():
            try:
                asyncio.run(self._work(kinds, at_once))
            except (ProcrastinateException, psycopg.Error, Unavailable) as error:
                log.warning("the job queue does not answer: %s", type(error).__name__)
            except Exception:
                log.exception("the job queue's worker failed, and starts again")
            self._runner.stopping.wait(1)

    async def _work(self, kinds: Sequence[str], at_once: int) -> None:
        await asyncio.to_thread(self._recover, kinds)
        connector = procrastinate.PsycopgConnector(conninfo=self._conninfo, min_size=1, max_size=2, timeout=3)
        app = procrastinate.App(connector=connector)
        app.task(name=_TASK)(self._run)
        async with app.open_async():
            working = asyncio.create_task(
                app.run_worker_async(
                    queues=kinds,
                    concurrency=at_once,
                    delete_jobs="always",
                    fetch_job_polling_interval=_RECOVERY_SECONDS,
                    install_signal_handlers=False,
                )
            )
            try:
                while (
                    not await asyncio.to_thread(self._runner.stopping.wait, _RECOVERY_SECONDS)
                    and not working.done()
                ):
                    await asyncio.to_thread(self._recover, kinds)
                    for stalled in await app.job_manager.get_stalled_jobs():
                        await app.job_manager.finish_job(stalled, Status.FAILED, delete_job=True)
            finally:
                working.cancel()
                with suppress(asyncio.CancelledError):
                    await working

    def _run(self, job_id: int) -> None:
        with suppress(Unavailable), self._database.exclusive(f"job {job_id}", wait=False) as held:
            if held:
                self._runner.run(job_id)

    def _recover(self, kinds: Sequence[str]) -> None:
        with self._database.read() as connection:
            unfinished = [job for job in records.unfinished(connection) if job.kind in kinds]
        for job in unfinished:
            with self._database.exclusive(f"job {job.id}", wait=False) as abandoned:
                pass
            if abandoned:
                self._dispatcher.dispatch(job.id, job.kind)

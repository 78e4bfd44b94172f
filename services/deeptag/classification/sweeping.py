"""Waiting for the search service to verify duplicates, on which the folds depend."""

import time
from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from deeptag.core.duplicates import SweepRequest
from deeptag.core.errors import Conflict
from deeptag.core.jobs import Job
from deeptag.jobs import records
from deeptag.jobs.dispatch import JobQueue
from deeptag.jobs.running import RunningJob
from deeptag.storage import duplicate_links, tables

_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Sweeps:
    queue: JobQueue
    kind: str

    def cover(self, job: RunningJob, image_ids: Collection[int]) -> None:
        """A sweep that is running already may have begun before the images came, so a second may follow it."""
        jobs = tables.jobs.c
        running = sa.select(jobs.id).filter_by(
            collection_id=job.collection_id, kind=self.kind, status="running"
        )
        with job.view() as view:
            if duplicate_links.all_swept(view, image_ids):
                return
            earlier = view.connection.scalar(running)
        if earlier:
            _ended(job, earlier)
        sweep = _ended(job, self.queue.start_once(job.scope, job.collection_id, self.kind, SweepRequest()).id)
        if sweep.status != "succeeded":
            cause = sweep.error.detail if sweep.error else "it was cancelled"
            raise Conflict(
                f"the duplicate sweep that the folds depend on, job {sweep.id}, did not finish: {cause}"
            )


def _ended(job: RunningJob, sweep_id: int) -> Job:
    """Its steps count as the waiting job's own."""
    done, total = job.done, job.total or 0
    while True:
        with job.view() as view:
            sweep = records.get(view, sweep_id)
        finished = sweep.finished
        job.done, job.total = done + sweep.done, total + (sweep.done if finished else sweep.total or 0)
        job.advance(0)
        if finished:
            return sweep
        time.sleep(_POLL_SECONDS)

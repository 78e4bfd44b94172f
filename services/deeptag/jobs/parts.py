"""Dealing a job's work out as smaller jobs, which any replica may take."""

import itertools
import time
from collections.abc import Callable, Iterator
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel

from deeptag.core.errors import DeepTagError, Unavailable, error_of_kind
from deeptag.core.jobs import UNFINISHED
from deeptag.jobs import records
from deeptag.jobs.dispatch import JobQueue
from deeptag.jobs.running import JobStopped, RunningJob
from deeptag.storage.tables import jobs

# Enough for a few dozen replicas, and few enough that another import's parts soon get a turn.
_PARTS_AT_ONCE = 64
_POLL_SECONDS = 0.2


def run_parts(
    job: RunningJob, queue: JobQueue, kind: str, parts: Iterator[BaseModel], fold: Callable[[Any], None]
) -> None:
    """`fold` gets each part's result. When the job is cancelled or a part fails, the other parts stop too."""
    dealer = _Dealer(job, fold)
    dealer.forget()
    try:
        while True:
            for part in itertools.islice(parts, _PARTS_AT_ONCE - len(dealer.steps)):
                dealer.steps[queue.start(job.scope, job.collection_id, kind, part, parent_id=job.id).id] = 0
            if not dealer.steps:
                return
            dealer.collect()
            job.advance(0)
            if dealer.error:
                raise dealer.error
    except (JobStopped, DeepTagError) as error:
        if not job.process_is_stopping and not isinstance(error, Unavailable):
            dealer.wind_up()
        raise


class _Dealer:
    def __init__(self, job: RunningJob, fold: Callable[[Any], None]) -> None:
        self._job = job
        self._fold = fold
        self.steps: dict[int, int] = {}
        """For each part that is out, how many of its steps have been counted."""
        self.error: DeepTagError | None = None

    def forget(self, *conditions: sa.ColumnElement[bool]) -> None:
        with self._job.edit() as edit:
            records.drop_parts(edit.connection, self._job.id, *conditions)

    def collect(self) -> None:
        time.sleep(_POLL_SECONDS)
        query = sa.select(jobs.c.id, jobs.c.status, jobs.c.done, jobs.c.result, jobs.c.error).where(
            jobs.c.parent_id == self._job.id
        )
        with self._job.view() as view:
            rows = view.connection.execute(query.order_by(jobs.c.id)).all()
        if {row.id for row in rows} != self.steps.keys():
            raise Unavailable("another replica has taken the job over")
        finished = [row for row in rows if row.status not in UNFINISHED]
        for row in rows:
            self._job.done += row.done - self.steps[row.id]
            self.steps[row.id] = row.done
        for row in finished:
            del self.steps[row.id]
            if row.result:
                self._fold(row.result)
            if row.status == "failed":
                self.error = error_of_kind(row.error["kind"], row.error["detail"])
        if finished:
            self.forget(jobs.c.id.in_([row.id for row in finished]))

    def wind_up(self) -> None:
        with self._job.edit() as edit:
            for part_id in self.steps:
                records.cancel(edit, part_id)
        while self.steps and not self._job.process_is_stopping:
            self.collect()

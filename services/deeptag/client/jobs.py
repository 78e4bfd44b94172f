import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from deeptag.client.calls import Calls, in_collection
from deeptag.client.connection import route
from deeptag.core.errors import Conflict, DeepTagError, Overloaded, Unavailable, error_of_kind
from deeptag.core.jobs import Job

Result = TypeVar("Result")

_LONGEST_POLL_SECONDS = 1
_OUTAGE_SECONDS = 120


class JobCalls(Calls):
    def job(self, job_id: int) -> Job:
        return self._connection.call(Job, "GET", route("jobs", job_id))

    def jobs(self, collection: str) -> Iterator[Job]:
        return self._connection.pages(Job, in_collection(collection, "jobs"))

    def cancel_job(self, job_id: int) -> Job:
        return self._connection.call(Job, "POST", route("jobs", job_id, "cancel"))

    def resume_job(self, job_id: int) -> Job:
        return self._connection.call(Job, "POST", route("jobs", job_id, "resume"))

    def wait(self, job: Job, on_progress: Callable[[Job], object] = lambda job: None) -> Job:
        """Until it has finished, in whatever way. Jobs outlast an outage, so this waits through a short one."""
        started = last_answer = time.monotonic()
        while not job.finished:
            time.sleep(_pause(job, time.monotonic() - started))
            try:
                job, last_answer = self.job(job.id), time.monotonic()
            except (Unavailable, Overloaded):
                if time.monotonic() - last_answer > _OUTAGE_SECONDS:
                    raise
                time.sleep(1)
            on_progress(job)
        return job

    def result(
        self, job: Job, kind: type[Result], on_progress: Callable[[Job], object] = lambda job: None
    ) -> Result:
        """Wait for the job's result, or raise the error that ended it."""
        job = self.wait(job, on_progress)
        if job.status == "failed" and job.error:
            raise error_of_kind(job.error.kind, job.error.detail)
        if job.status == "cancelled":
            raise Conflict(f"job {job.id} was cancelled")
        if not isinstance(job.result, kind):
            raise DeepTagError(f"job {job.id} is of kind '{job.kind}', and has no {kind.__name__}")
        return job.result


def _pause(job: Job, elapsed: float) -> float:
    """Each poll takes a little from the workers, so they are rare until the end is near."""
    left = elapsed * (job.total - job.done) / job.done if job.total and job.done else elapsed / 4
    return min(_LONGEST_POLL_SECONDS, 0.01 + elapsed / 5, 0.05 + left / 4)

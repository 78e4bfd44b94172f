from typing import TypeVar

from deeptag.cli.session import Session
from deeptag.core.jobs import Job

Result = TypeVar("Result")


def follow(session: Session, job: Job, kind: type[Result], action: str, unit: str = "images") -> Result:
    """Show a job's progress until it ends. Ctrl-C cancels it."""
    try:
        with session.output.progress(action, unit) as bar:

            def show(job: Job) -> None:
                bar.total = job.total
                bar.update(job.done - bar.n)

            return session.client.result(job, kind, show)
    except KeyboardInterrupt:
        session.client.wait(session.client.cancel_job(job.id))
        session.output.note("What was done is kept; run the same command to go on.")
        raise

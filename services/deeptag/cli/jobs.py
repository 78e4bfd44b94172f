from collections.abc import Iterable, Sequence

import click

from deeptag.cli.following import follow
from deeptag.cli.output import table
from deeptag.cli.session import Session, with_session
from deeptag.core.jobs import Job

_job_argument = click.argument("job_id", metavar="JOB", type=int)


@click.group()
def jobs() -> None:
    """List, cancel or resume jobs."""


@jobs.command("list")
@click.argument("collection")
@with_session
def list_jobs(session: Session, collection: str) -> None:
    """List the jobs of COLLECTION, newest first."""
    items = list(session.client.jobs(collection))
    session.output.listing(items, _lines(items))


@jobs.command()
@_job_argument
@with_session
def cancel(session: Session, job_id: int) -> None:
    """Stop a job. What it has stored is kept."""
    job = session.client.wait(session.client.cancel_job(job_id))
    session.output.result(job, _lines([job]))


@jobs.command()
@_job_argument
@with_session
def resume(session: Session, job_id: int) -> None:
    """Go on with a cancelled, failed or interrupted job, and wait for it."""
    follow(session, session.client.resume_job(job_id), object, f"Job {job_id}", "steps")
    job = session.client.job(job_id)
    session.output.failures(getattr(job.result, "failed", ()))
    session.output.result(job, _lines([job]))


def _lines(items: Sequence[Job]) -> Iterable[str]:
    rows = (
        [job.id, job.kind, job.status, job.done, job.total, job.error and job.error.detail] for job in items
    )
    return table(["job", "kind", "status", "done", "of", ""], rows, empty="No jobs yet.")

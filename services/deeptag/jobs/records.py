"""Jobs as the catalogue holds them."""

from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel

from deeptag.core import tracing
from deeptag.core.clustering import ClusteringResult
from deeptag.core.duplicates import SweepResult
from deeptag.core.errors import Conflict, NotFound
from deeptag.core.fields import Page
from deeptag.core.jobs import UNFINISHED, Job, JobError
from deeptag.core.maps import MapResult
from deeptag.core.scope import Scope
from deeptag.core.studies import StudyResult
from deeptag.storage import runs
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.statements import cursor_numbers, new_ids, now, page_of
from deeptag.storage.tables import jobs

_REPORTED = sa.select(*(jobs.c[name] for name in Job.model_fields if name in jobs.c), jobs.c.scope)
_CONFIDENTIAL = "confidential"
"""In the scope of a resumed job: whoever started it saw restricted images, and its request may name some."""
_WAITING = {"status": "queued", "stop_requested": False, "finished_at": None, "error": None, "result": None}


def add(edit: Edit, kind: str, request: BaseModel, parent_id: int | None = None) -> Job:
    trace = tracing.current.get()
    job_id = new_ids(edit.connection, jobs)[0]
    row = {"id": job_id, "collection_id": edit.id, "kind": kind, "done": 0, "created_at": now()}
    row |= {"scope": edit.scope.model_dump(mode="json"), "request": request.model_dump(mode="json")}
    row |= {"parent_id": parent_id, "request_id": trace and trace.request_id, "attempt": 0}
    edit.connection.execute(jobs.insert(), row | _WAITING)
    return get(edit, job_id)


def get(view: View, job_id: int) -> Job:
    row = view.connection.execute(
        _REPORTED.where(jobs.c.collection_id == view.id, jobs.c.id == job_id)
    ).first()
    if row is None:
        raise NotFound(f"there is no job {job_id}")
    return _reported(view, row)


def _reported(view: View, row: sa.Row[*tuple[Any, ...]]) -> Job:
    job = Job(**row._mapping, collection=view.name)
    own = view.scope == Scope.model_validate(row.scope) and not row.scope.get(_CONFIDENTIAL)
    if not (view.scope.sees_restricted or own):
        # Another caller's results and errors may name restricted images.
        harmless = isinstance(job.result, ClusteringResult | SweepResult | StudyResult | MapResult)
        job.result = job.result if harmless else None
        job.error = job.error and JobError(
            kind=job.error.kind, detail="only whoever started the job may see why"
        )
    if isinstance(job.result, ClusteringResult):
        # Their sizes depend on who asks, and when.
        job.result.runs = runs.of_job(view, job.id)
    return job


def waiting(view: View, kind: str, request: BaseModel) -> Job | None:
    query = sa.select(jobs.c.id, jobs.c.request).where(
        jobs.c.collection_id == view.id,
        jobs.c.kind == kind,
        jobs.c.status == "queued",
        jobs.c.scope["sees_restricted"].as_boolean() == view.scope.sees_restricted,
    )
    wanted = request.model_dump(mode="json")
    return next(
        (get(view, row.id) for row in view.connection.execute(query).all() if row.request == wanted), None
    )


def page(view: View, cursor: str | None, limit: int) -> Page[Job]:
    """Newest first."""
    query = _REPORTED.where(jobs.c.collection_id == view.id, jobs.c.parent_id.is_(None))
    query = query.order_by(jobs.c.id.desc()).limit(limit + 1)
    if cursor:
        query = query.where(jobs.c.id < cursor_numbers(cursor)[0])
    found = [_reported(view, row) for row in view.connection.execute(query)]
    return page_of(found, limit, lambda job: job.id)


def cancel(edit: Edit, job_id: int) -> Job:
    """A running job stops at its next step and keeps what it has done."""
    update(edit.connection, job_id, "running", stop_requested=True)
    if update(edit.connection, job_id, "queued", status="cancelled", finished_at=now()):
        drop_parts(edit.connection, job_id)
    return get(edit, job_id)


def drop_parts(connection: sa.Connection, job_id: int, *conditions: sa.ColumnElement[bool]) -> None:
    """A part whose record is gone stops at its next step."""
    connection.execute(jobs.delete().where(jobs.c.parent_id == job_id, *conditions))


def requeue(edit: Edit, job_id: int) -> Job:
    if get(edit, job_id).status == "succeeded":
        raise Conflict(f"job {job_id} has succeeded, so there is nothing to resume")
    # It goes on with the rights of whoever resumes it, not of whoever started it.
    earlier = edit.connection.execute(sa.select(jobs.c.scope).where(jobs.c.id == job_id)).scalar_one()
    scope = edit.scope.model_dump(mode="json")
    scope[_CONFIDENTIAL] = earlier["sees_restricted"] or earlier.get(_CONFIDENTIAL, False)
    for status in ("failed", "cancelled"):
        update(edit.connection, job_id, status, scope=scope, **_WAITING)
    return get(edit, job_id)


def unfinished(connection: sa.Connection) -> list[sa.Row[*tuple[Any, ...]]]:
    query = sa.select(jobs.c.id, jobs.c.kind).where(jobs.c.status.in_(UNFINISHED)).order_by(jobs.c.id)
    return list(connection.execute(query))


def update(connection: sa.Connection, job_id: int, if_status: str, **values: Any) -> bool:
    """False if the job has another status, or is gone."""
    change = jobs.update().where(jobs.c.id == job_id, jobs.c.status == if_status).values(values)
    return connection.execute(change).rowcount == 1

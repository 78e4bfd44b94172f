from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from deeptag.core.clustering import Elbow
from deeptag.core.errors import NotFound
from deeptag.core.fields import Page
from deeptag.core.studies import Study, StudyRequest, UnavailableModel
from deeptag.storage import classifiers, runs, tables
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.statements import cursor_numbers, new_ids, now, page_of
from deeptag.storage.tables.workbench import studies


def add(
    edit: Edit,
    job_id: int,
    request: StudyRequest,
    made: Sequence[runs.NewRun],
    elbows: Sequence[Elbow],
    unavailable: Sequence[UnavailableModel],
) -> int:
    """Once for a job, however often it is run."""
    study_id: int | None = edit.connection.scalar(sa.select(studies.c.id).where(studies.c.job_id == job_id))
    if study_id is None:
        study_id = new_ids(edit.connection, studies)[0]
        row: dict[str, Any] = {
            "id": study_id,
            "collection_id": edit.id,
            "job_id": job_id,
            "created_at": now(),
        }
        row |= {
            "request": request.model_dump(mode="json"),
            "elbows": [elbow.model_dump() for elbow in elbows],
        }
        edit.connection.execute(
            studies.insert(), row | {"unavailable": [one.model_dump() for one in unavailable]}
        )
        for run in made:
            runs.add(edit, job_id, run, study_id=study_id)
    return study_id


def get(view: View, study_id: int) -> Study:
    found = _listed(view, studies.c.id == study_id, 1)
    if not found:
        raise NotFound(f"'{view.name}' has no study {study_id}")
    return found[0]


def page(view: View, cursor: str | None, limit: int) -> Page[Study]:
    (after,) = cursor_numbers(cursor or "0")
    return page_of(_listed(view, studies.c.id > after, limit + 1), limit, lambda study: study.id)


def _listed(view: View, condition: sa.ColumnElement[bool], limit: int) -> list[Study]:
    result = sa.select(tables.jobs.c.result).where(tables.jobs.c.id == studies.c.job_id).label("result")
    query = (
        sa.select(studies, result).where(studies.c.collection_id == view.id, condition).order_by(studies.c.id)
    )
    found = [
        Study(
            **row._mapping,
            collection=view.name,
            left_out=(row.result or {}).get("left_out", {}),
            runs=runs.listed(view, tables.runs.c.study_id == row.id),
        )
        for row in view.connection.execute(query.limit(limit)).all()
    ]
    for study in found:
        study.request.filter = classifiers.as_seen(view, study.request.filter)
    return found

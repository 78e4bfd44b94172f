"""Learning curves and checkpoints, which are written while a training job runs."""

from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta

import sqlalchemy as sa

from deeptag.core.classification_reports import Curve, Curves
from deeptag.storage import reclaiming
from deeptag.storage.blobs import BlobStore
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.statements import now, upsert_all
from deeptag.storage.tables import jobs
from deeptag.storage.tables.classifiers import training_checkpoints, training_curves

_CHECKPOINTS_LAST = timedelta(days=30)


def draw(
    edit: Edit, job_id: int, arm: str, part: str, axis: str, steps: Sequence[Mapping[str, float]]
) -> None:
    """Replaces the curve."""
    key = {"job_id": job_id, "arm": arm, "part": part}
    started = edit.connection.scalar(sa.select(training_curves.c.started_at).filter_by(**key))
    points = [{"step": step, "values": dict(values)} for step, values in enumerate(steps, 1)]
    row = key | {"axis": axis, "started_at": started or now(), "points": points}
    upsert_all(edit.connection, training_curves, [row])


def curves(view: View, job_id: int) -> Curves:
    query = sa.select(training_curves).join(jobs).where(jobs.c.id == job_id, jobs.c.collection_id == view.id)
    if not view.scope.sees_restricted:
        query = query.where(jobs.c.request["with_restricted"].as_boolean().is_not(True))
    rows = view.connection.execute(query.order_by(training_curves.c.started_at))
    return Curves(curves=[Curve(**row._mapping) for row in rows])


def checkpoint(view: View, fit: str) -> str | None:
    """Its digest in the blob store."""
    query = sa.select(training_checkpoints.c.state).filter_by(collection_id=view.id, fit=fit)
    digest: str | None = view.connection.scalar(query)
    return digest


def keep_checkpoint(edit: Edit, blobs: BlobStore, fit: str, digest: str) -> None:
    reclaiming.spare(edit.connection, blobs, "classifiers", [digest])
    row = {"collection_id": edit.id, "fit": fit, "state": digest, "saved_at": now()}
    upsert_all(edit.connection, training_checkpoints, [row])


def drop_checkpoints(edit: Edit, fits: Collection[str]) -> None:
    """And those of any training that was abandoned long ago."""
    due = training_checkpoints.c.fit.in_(fits) | (training_checkpoints.c.saved_at < now() - _CHECKPOINTS_LAST)
    edit.connection.execute(
        training_checkpoints.delete().where(training_checkpoints.c.collection_id == edit.id, due)
    )

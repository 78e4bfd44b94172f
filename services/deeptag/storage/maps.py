from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from deeptag.core.arrays import Ids
from deeptag.core.fields import Page
from deeptag.core.filters import Filter
from deeptag.core.maps import Map, MapPoints
from deeptag.storage import classifiers, runs
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.number_lists import fetched
from deeptag.storage.statements import cursor_numbers, new_ids, now, page_of
from deeptag.storage.tables.workbench import maps

_POINT = np.dtype([("id", "<i8"), ("x", "<u2"), ("y", "<u2")])
_DESCRIBED = sa.select(*(column for column in maps.c if column.name != "points"))


def add(
    edit: Edit, job_id: int, model: str, wanted: Filter | None, image_ids: Ids, places: NDArray[np.uint16]
) -> int:
    """Once for a job, however often it is run."""
    map_id: int | None = edit.connection.scalar(sa.select(maps.c.id).where(maps.c.job_id == job_id))
    if map_id is None:
        map_id = new_ids(edit.connection, maps)[0]
        row: dict[str, Any] = {"id": map_id, "collection_id": edit.id, "job_id": job_id, "model": model}
        row |= {"filter": wanted and wanted.model_dump(mode="json"), "created_at": now()}
        points = np.rec.fromarrays([image_ids, *places.T], dtype=_POINT)
        edit.connection.execute(maps.insert(), row | {"points": points.tobytes()})
    return map_id


def page(view: View, cursor: str | None, limit: int) -> Page[Map]:
    """Newest first."""
    query = _DESCRIBED.where(maps.c.collection_id == view.id).order_by(maps.c.id.desc()).limit(limit + 1)
    if cursor:
        query = query.where(maps.c.id < cursor_numbers(cursor)[0])
    found = [_described(view, row) for row in view.connection.execute(query)]
    return page_of(found, limit, lambda made: made.id)


def with_points(view: View, map_id: int, run_id: int | None) -> MapPoints:
    row = view.connection.execute(maps.select().where(maps.c.id == map_id)).one()
    points = np.frombuffer(row.points, _POINT)
    for unseen in [view.deleted] if view.scope.sees_restricted else [view.deleted, view.restricted]:
        points = points[~np.isin(points["id"], fetched(view.connection, unseen))]
    ids, clusters = points["id"].tolist(), None
    if run_id is not None:
        clusters = runs.cluster_numbers(view, runs.get(view, run_id), points["id"]).tolist()
    columns = {"ids": ids, "x": points["x"].tolist(), "y": points["y"].tolist(), "clusters": clusters}
    return MapPoints.model_construct(**vars(_described(view, row)), **columns)


def delete(edit: Edit, map_id: int) -> None:
    edit.connection.execute(maps.delete().where(maps.c.id == map_id))


def _described(view: View, row: sa.Row[*tuple[Any, ...]]) -> Map:
    made = Map(**row._mapping, collection=view.name)
    made.filter = classifiers.as_seen(view, made.filter)
    return made

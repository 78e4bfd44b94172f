"""Clustering runs, which never change once they are stored."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from deeptag.core.arrays import Ids
from deeptag.core.clustering import Cluster, Member, Run, RunSettings, RunWithClusters
from deeptag.core.fields import Page
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.images import STORED_PICTURE, StoredPicture
from deeptag.storage.spaces import Space
from deeptag.storage.statements import batches, cursor_numbers, insert_all, new_ids, now, page_of
from deeptag.storage.tables import images, pictures, run_members, runs

_ORDER = (run_members.c.cluster, run_members.c.rank)
_MEMBERS = run_members.join(images, images.c.id == run_members.c.image_id)
_MEMBER = (
    images.c.id,
    images.c.filename,
    images.c.external_id,
    *_ORDER,
    run_members.c.version,
    run_members.c.distance,
)
_MEMBER_FIELDS = [str(column.name) for column in _MEMBER]


def add(
    edit: Edit,
    job_id: int,
    space: Space,
    settings: RunSettings,
    image_ids: Ids,
    versions: Ids,
    clusters: Ids,
    distances: NDArray[np.float64],
) -> Run:
    """`clusters` holds each image's cluster number, from 1."""
    sizes = np.bincount(clusters)[1:]
    run_id = new_ids(edit.connection, runs)[0]
    row = {
        "id": run_id,
        "collection_id": edit.id,
        "job_id": job_id,
        "model": space.model,
        "revision": space.revision,
    }
    row |= {"k": len(sizes), "inertia": float(np.square(distances).sum()), "sizes": sizes.tolist()}
    edit.connection.execute(
        runs.insert(), row | {"settings": settings.model_dump(mode="json"), "created_at": now()}
    )
    order = np.lexsort((image_ids, distances, clusters))
    ranks = np.concatenate([np.arange(1, size + 1) for size in sizes])
    columns = (clusters[order], ranks, image_ids[order], versions[order], distances[order])
    rows = (
        {
            "run_id": run_id,
            "cluster": cluster,
            "rank": rank,
            "image_id": image_id,
            "version": version,
            "distance": distance,
        }
        for cluster, rank, image_id, version, distance in zip(
            *(column.tolist() for column in columns), strict=True
        )
    )
    for batch in batches(rows):
        insert_all(edit.connection, run_members, batch)
    return get(edit, run_id)


def get(view: View, run_id: int) -> Run:
    row = view.connection.execute(
        runs.select().where(runs.c.collection_id == view.id, runs.c.id == run_id)
    ).one()
    return Run(**row._mapping, collection=view.name)


def of_job(view: View, job_id: int) -> list[Run]:
    query = runs.select().where(runs.c.collection_id == view.id, runs.c.job_id == job_id).order_by(runs.c.id)
    return [Run(**row._mapping, collection=view.name) for row in view.connection.execute(query)]


def page(view: View, cursor: str | None, limit: int) -> Page[Run]:
    (after,) = cursor_numbers(cursor or "0")
    query = runs.select().where(runs.c.collection_id == view.id, runs.c.id > after).order_by(runs.c.id)
    found = [
        Run(**row._mapping, collection=view.name) for row in view.connection.execute(query.limit(limit + 1))
    ]
    return page_of(found, limit, lambda run: run.id)


def with_clusters(view: View, run_id: int, members_each: int | None) -> RunWithClusters:
    run = get(view, run_id)
    counted = (
        _members(view, run_id, run_members.c.cluster, sa.func.count())
        .order_by(None)
        .group_by(run_members.c.cluster)
    )
    sizes = dict(view.connection.execute(counted).all())
    clusters = []
    for number in range(1, run.k + 1):
        query = _members(view, run_id, *_MEMBER).where(run_members.c.cluster == number).limit(members_each)
        members = [_member(row) for row in view.connection.execute(query)]
        clusters.append(Cluster(number=number, size=sizes.get(number, 0), members=members))
    return RunWithClusters(**vars(run), clusters=clusters)


def members(view: View, run_id: int, cluster: int | None, cursor: str | None, limit: int) -> Page[Member]:
    query = _members(view, run_id, *_MEMBER).where(
        sa.tuple_(*_ORDER) > tuple(cursor_numbers(cursor or "0-0", 2))
    )
    if cluster is not None:
        query = query.where(run_members.c.cluster == cluster)
    found = [_member(row) for row in view.connection.execute(query.limit(limit + 1))]
    return page_of(found, limit, lambda member: f"{member.cluster}-{member.rank}")


def members_with_pictures(view: View, run_id: int) -> Iterator[tuple[Member, StoredPicture]]:
    clustered = (pictures.c.image_id == images.c.id) & (pictures.c.version == run_members.c.version)
    picture_columns = [column.label(f"picture_{place}") for place, column in enumerate(STORED_PICTURE)]
    for row in view.connection.execute(
        _members(view, run_id, *_MEMBER, *picture_columns).join(pictures, clustered)
    ):
        yield _member(row), StoredPicture(*row[len(_MEMBER) :])


def _member(row: Sequence[Any]) -> Member:
    return Member(**dict(zip(_MEMBER_FIELDS, row, strict=False)))


def _members(view: View, run_id: int, *columns: Any) -> sa.Select[*tuple[Any, ...]]:
    return (
        sa.select(*columns)
        .select_from(_MEMBERS)
        .where(run_members.c.run_id == run_id, view.visible)
        .order_by(*_ORDER)
    )

"""Clustering runs, which never change once they are stored."""

import hashlib
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from deeptag.core.arrays import Ids
from deeptag.core.clustering import Cluster, Member, Run, RunSettings, RunWithClusters
from deeptag.core.errors import InvalidInput, NotFound
from deeptag.core.fields import Page
from deeptag.storage import classifiers, planning
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.images import STORED_PICTURE, StoredPicture
from deeptag.storage.memory import Memory
from deeptag.storage.number_lists import fetched
from deeptag.storage.statements import among, cursor_numbers, insert_columns, new_ids, now, page_of
from deeptag.storage.tables import images, pictures, run_members, runs

_ORDER = (run_members.c.cluster, run_members.c.rank)
_MEMBERS = run_members.join(images, images.c.id == run_members.c.image_id)
MEMBER = (
    images.c.id,
    images.c.filename,
    images.c.external_id,
    *_ORDER,
    run_members.c.version,
    run_members.c.distance,
)
AS_CLUSTERED = (pictures.c.image_id == images.c.id) & (pictures.c.version == run_members.c.version)
_HIDDEN_SIZES, _PLACES = Memory[list[int]](1024), Memory[Ids](8)
_MEMBER_FIELDS = [str(column.name) for column in MEMBER]


@dataclass(frozen=True)
class Solution:
    """Each array has an entry for each image."""

    clusters: Ids
    """Numbered from 1."""
    distances: NDArray[np.float64]
    doubts: NDArray[np.float64]
    """Higher for a likelier misfit."""
    silhouette: float | None

    @property
    def inertia(self) -> float:
        return float(np.square(self.distances).sum())


@dataclass(frozen=True)
class NewRun:
    model: str
    revision: str
    settings: RunSettings
    image_ids: Ids
    versions: Ids
    solution: Solution


def add(edit: Edit, job_id: int, new: NewRun, **lineage: int | str | None) -> Run:
    found = new.solution
    sizes = np.bincount(found.clusters)[1:]
    run_id = new_ids(edit.connection, runs)[0]
    row = {
        "id": run_id,
        "collection_id": edit.id,
        "job_id": job_id,
        "model": new.model,
        "revision": new.revision,
    }
    row |= {
        "k": len(sizes),
        "inertia": found.inertia,
        "silhouette": found.silhouette,
        "sizes": sizes.tolist(),
    }
    row |= {"settings": new.settings.model_dump(mode="json"), "created_at": now()}
    edit.connection.execute(runs.insert(), row | lineage)
    places = np.concatenate([np.arange(1, size + 1) for size in sizes])
    doubt_ranks = np.empty_like(places)
    doubt_ranks[np.lexsort((new.image_ids, -found.doubts, found.clusters))] = places
    order = np.lexsort((new.image_ids, found.distances, found.clusters))
    columns = {
        "cluster": found.clusters[order],
        "rank": places,
        "image_id": new.image_ids[order],
        "version": new.versions[order],
        "distance": found.distances[order],
        "doubt_rank": doubt_ranks[order],
    }
    insert_columns(
        edit.connection,
        run_members,
        {name: values.tolist() for name, values in columns.items()},
        run_id=run_id,
    )
    planning.tell(edit.connection, run_members, len(places))
    return get(edit, run_id)


def get(view: View, run_id: int) -> Run:
    found = listed(view, runs.c.id == run_id)
    if not found:
        raise NotFound(f"'{view.name}' has no run {run_id}")
    return found[0]


def of_job(view: View, job_id: int) -> list[Run]:
    return listed(view, runs.c.job_id == job_id)


def page(view: View, cursor: str | None, limit: int) -> Page[Run]:
    (after,) = cursor_numbers(cursor or "0")
    return page_of(listed(view, runs.c.id > after, limit=limit + 1), limit, lambda run: run.id)


def listed(view: View, condition: sa.ColumnElement[bool], limit: int | None = None) -> list[Run]:
    query = runs.select().where(runs.c.collection_id == view.id, condition).order_by(runs.c.id).limit(limit)
    found = {row.id: Run(**row._mapping, collection=view.name) for row in view.connection.execute(query)}
    if found and not view.scope.sees_restricted:
        state = hashlib.sha256(fetched(view.connection, view.restricted).data).digest()
        for run in found.values():
            run.settings.filter = classifiers.as_seen(view, run.settings.filter)
            count = partial(_sizes_among, view, run, view.restricted)
            hidden = _HIDDEN_SIZES.of((identity_of(run), state), count)
            run.sizes = [size - unseen for size, unseen in zip(run.sizes, hidden, strict=True)]
    return list(found.values())


def identity_of(run: Run) -> Hashable:
    """Its id alone would be that of a run in another catalogue too."""
    return run.id, run.created_at


def require_clusters(run: Run, *numbers: int | None) -> None:
    for number in numbers:
        if number is not None and not 1 <= number <= run.k:
            raise NotFound(f"run {run.id} has no cluster {number}; it has {run.k}")


def sizes_now(view: View, run: Run) -> dict[int, int]:
    """By cluster: the members that still exist. Counting those that are gone is much the quicker way."""
    sizes = zip(run.sizes, _sizes_among(view, run, view.deleted), strict=True)
    return {cluster: size - gone for cluster, (size, gone) in enumerate(sizes, 1)}


def _sizes_among(view: View, run: Run, image_ids: sa.Select[int]) -> list[int]:
    query = sa.select(run_members.c.cluster).where(
        run_members.c.run_id == run.id, run_members.c.image_id.in_(image_ids)
    )
    return list(np.bincount(fetched(view.connection, query), minlength=run.k + 1)[1:].tolist())


def cluster_numbers(view: View, run: Run, image_ids: Ids) -> Ids:
    """For each of these ids, its cluster or 0."""
    both = _PLACES.of(identity_of(run), partial(with_their_clusters, view, run, run_members.c.image_id))
    members, clusters = np.divmod(both, run.k + 1)
    rows = np.searchsorted(members, image_ids).clip(max=len(members) - 1)
    return np.where(members[rows] == image_ids, clusters[rows], 0)


def with_their_clusters(
    view: View, run: Run, number: sa.ColumnElement[int], *conditions: sa.ColumnElement[bool]
) -> Ids:
    """Each number and its member's cluster in one, for `divmod` to part."""
    both = sa.select(number * (run.k + 1) + run_members.c.cluster)
    return fetched(view.connection, both.where(run_members.c.run_id == run.id, *conditions))


def clusters_of(view: View, run_id: int, image_ids: Iterable[int] | None = None) -> dict[int, int]:
    """By image id, for those of the images that are members; for all members if None."""
    query = members_query(view, run_id, images.c.id, run_members.c.cluster).order_by(None)
    if image_ids is not None:
        query = query.where(among(run_members.c.image_id, image_ids))
    return dict(view.connection.execute(query).all())


def require_members(view: View, run_id: int, image_ids: Collection[int]) -> dict[int, int]:
    clusters = clusters_of(view, run_id, image_ids)
    if strangers := set(image_ids) - clusters.keys():
        raise InvalidInput(f"image {min(strangers)} is not a member of run {run_id}")
    return clusters


def with_clusters(view: View, run_id: int, members_each: int | None) -> RunWithClusters:
    run = get(view, run_id)
    sizes = sizes_now(view, run)
    clusters = []
    for number in range(1, run.k + 1):
        query = (
            members_query(view, run_id, *MEMBER).where(run_members.c.cluster == number).limit(members_each)
        )
        members = [member_from(row) for row in view.connection.execute(query)]
        clusters.append(Cluster(number=number, size=sizes.get(number, 0), members=members))
    return RunWithClusters(**vars(run), clusters=clusters)


def members(view: View, run_id: int, cluster: int | None, cursor: str | None, limit: int) -> Page[Member]:
    after = tuple(cursor_numbers(cursor or "0-0", 2))
    query = members_query(view, run_id, *MEMBER).where(sa.tuple_(*_ORDER) > max(after, (cluster or 0, 0)))
    if cluster is not None:
        query = query.where(run_members.c.cluster <= cluster)
    found = [member_from(row) for row in view.connection.execute(query.limit(limit + 1))]
    return page_of(found, limit, lambda member: f"{member.cluster}-{member.rank}")


def members_with_pictures(view: View, run_id: int) -> Iterator[tuple[Member, StoredPicture]]:
    picture_columns = [column.label(f"picture_{place}") for place, column in enumerate(STORED_PICTURE)]
    for row in view.connection.execute(
        members_query(view, run_id, *MEMBER, *picture_columns).join(pictures, AS_CLUSTERED)
    ):
        yield member_from(row), StoredPicture(*row[len(MEMBER) :])


def member_from(row: Sequence[Any]) -> Member:
    return Member(**dict(zip(_MEMBER_FIELDS, row, strict=False)))


def members_query(view: View, run_id: int, *columns: Any) -> sa.Select[*tuple[Any, ...]]:
    return (
        sa.select(*columns)
        .select_from(_MEMBERS)
        .where(run_members.c.run_id == run_id, view.visible)
        .order_by(*_ORDER)
    )

"""Recording verdicts on a run's members."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import sqlalchemy as sa

from deeptag.core.errors import Conflict
from deeptag.core.reviews import Pass, Reason, RecordedVerdicts, Verdicts
from deeptag.core.tagging import Retagged
from deeptag.core.tags import TagSpec
from deeptag.storage import cluster_notes, planning, runs, tags, tallies
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.judging import OUTCOME, SETTLEMENT, of_member, of_pass, unjudged
from deeptag.storage.statements import among, insert_columns, now
from deeptag.storage.tables import images, run_members
from deeptag.storage.tables.workbench import verdicts


def reviewer_named(view: View, run_id: int, name: str | None) -> str:
    known = {reviewer for way in tallies.of_all(view, run_id) for reviewer, _, _ in way.verdicts}
    return as_known(view, name, known)


def as_known(view: View, name: str | None, known: Iterable[str]) -> str:
    """In the spelling that the run already knows, so that letter case does not make two people of one."""
    name = " ".join((name or view.scope.holder).split())
    return next((other for other in known if other.casefold() == name.casefold()), name)


def record(edit: Edit, run_id: int, request: Verdicts) -> RecordedVerdicts:
    runs.require_clusters(runs.get(edit, run_id), request.accept_rest_of)
    reviewer = reviewer_named(edit, run_id, request.reviewer)
    by = Pass(reviewer=reviewer, round=SETTLEMENT if request.settle else request.round)
    named = {*request.accept, *request.reject, *request.clear}
    clusters = runs.require_members(edit, run_id, named)
    rest: dict[int, int] = {}
    if request.accept_rest_of:
        query = runs.members_query(edit, run_id, images.c.id, run_members.c.cluster)
        query = query.where(run_members.c.cluster == request.accept_rest_of, unjudged(run_id, by))
        rest = {
            image_id: cluster for image_id, cluster in edit.connection.execute(query) if image_id not in named
        }
    accepted = sorted({*request.accept, *rest})
    reasons = dict.fromkeys(accepted) | dict.fromkeys(request.reject, request.reason)
    store(edit, run_id, by, clusters | rest, reasons, withdrawn=request.clear)
    return RecordedVerdicts(
        accepted=accepted, rejected=sorted(set(request.reject)), cleared=sorted(set(request.clear))
    )


def store(
    edit: Edit,
    run_id: int,
    by: Pass,
    clusters: Mapping[int, int],
    reasons: Mapping[int, Reason | None],
    withdrawn: Collection[int] = (),
) -> None:
    """By image id: why it is rejected, or None to accept it. An image has one settlement, whoever made it."""
    image_ids, replaced = sorted(reasons), [*reasons, *withdrawn]
    columns: dict[str, list[Any]] = {
        "image_id": image_ids,
        "cluster": [clusters[image_id] for image_id in image_ids],
        "accepted": [reasons[image_id] is None for image_id in image_ids],
        "reason": [reasons[image_id] for image_id in image_ids],
    }
    with tallies.keeping(edit, run_id, replaced):
        edit.connection.execute(
            verdicts.delete().where(of_pass(run_id, by), among(verdicts.c.image_id, replaced))
        )
        insert_columns(
            edit.connection, verdicts, columns, run_id=run_id, **vars(by), by=edit.scope.holder, at=now()
        )
        planning.tell(edit.connection, verdicts, len(image_ids))


def rejections_of(view: View, run_id: int, by: Pass) -> dict[int, Reason]:
    query = sa.select(verdicts.c.image_id, verdicts.c.reason).where(of_pass(run_id, by), ~verdicts.c.accepted)
    return dict(view.connection.execute(query).all())


def carry_over(edit: Edit, parent_id: int, run_id: int, rehomed: Collection[int]) -> None:
    """Of the verdicts on `rehomed` images, only rejections that would hold in any cluster."""
    replaced = {"run_id": run_members.c.run_id, "cluster": run_members.c.cluster}
    others = verdicts.alias()
    doubted = sa.select(others.c.image_id).where(
        others.c.run_id == parent_id, others.c.accepted == sa.false()
    )
    rejected = sa.select(verdicts.c.image_id).where(
        of_pass(parent_id, None), verdicts.c.image_id.in_(doubted)
    )
    # Alone, a rejection that was overruled or is in dispute would decide the outcome.
    undisputed = verdicts.c.image_id.in_(
        rejected.group_by(verdicts.c.image_id).having(OUTCOME == "rejected").correlate(None)
    )
    holds = ~among(verdicts.c.image_id, rehomed) | (
        ~verdicts.c.accepted & (verdicts.c.reason != "does_not_fit") & undisputed
    )
    kept = sa.select(*(replaced.get(column.name, column) for column in verdicts.c)).where(
        verdicts.c.run_id == parent_id,
        run_members.c.run_id == run_id,
        run_members.c.image_id == verdicts.c.image_id,
        holds,
    )
    insert = verdicts.insert().from_select(list(verdicts.c), kept)
    copied = edit.connection.execute(insert.execution_options(preserve_rowcount=True))
    planning.tell(edit.connection, verdicts, copied.rowcount)
    tallies.recount(edit, run_id)


def accepted_images(view: View, run_id: int, *conditions: sa.ColumnElement[bool]) -> dict[int, list[int]]:
    """By cluster. An image whose picture has been replaced since was not the one judged, and is left out."""
    query = runs.members_query(view, run_id, run_members.c.cluster, images.c.id).where(*conditions)
    found: dict[int, list[int]] = {}
    for cluster, image_id in view.connection.execute(
        query.where(of_member(OUTCOME, run_id) == "accepted", images.c.version == run_members.c.version)
    ):
        found.setdefault(cluster, []).append(image_id)
    return found


def accepted_by_cluster(view: View, run_id: int) -> dict[str, list[int]]:
    """By the cluster's name, or `cluster N`. Clusters of one name are joined."""
    runs.get(view, run_id)
    names = {cluster: notes.name for cluster, notes in cluster_notes.of_run(view, run_id).items()}
    found: dict[str, list[int]] = {}
    for cluster, image_ids in accepted_images(view, run_id).items():
        found.setdefault(names.get(cluster) or f"cluster {cluster}", []).extend(image_ids)
    return found


def tag_cluster(edit: Edit, run_id: int, cluster: int, tag: TagSpec) -> Retagged:
    runs.require_clusters(runs.get(edit, run_id), cluster)
    image_ids = accepted_images(edit, run_id, run_members.c.cluster == cluster).get(cluster)
    if not image_ids:
        raise Conflict(f"no image of cluster {cluster} has been accepted; review it first")
    edited = tags.change_many(edit, image_ids, [tag], [])
    return tags.retagged(edit, edited)

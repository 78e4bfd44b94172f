"""Reading verdicts. An image's outcome is its settlement, or else what all passes that judged it agree on."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from deeptag.core.clustering import Member
from deeptag.core.fields import Page
from deeptag.core.reviews import Disagreement, Judgement, MemberOrder, Outcome, Pass, Reason, ReviewedMember
from deeptag.storage import runs
from deeptag.storage.catalogue import View
from deeptag.storage.statements import cursor_numbers, page_of
from deeptag.storage.tables import images, pictures, run_members
from deeptag.storage.tables.workbench import verdicts

SETTLEMENT = 0
"""The round in which disagreements are settled."""

_SETTLES = verdicts.c.round == SETTLEMENT
_ACCEPTED = sa.cast(verdicts.c.accepted, sa.Integer)
_SETTLED_AS = sa.func.max(sa.case((_SETTLES, _ACCEPTED)))
_OUTCOME = sa.case(
    (sa.func.count() == 0, "unreviewed"),
    (sa.func.coalesce(_SETTLED_AS, sa.func.min(_ACCEPTED)) == 1, "accepted"),
    (sa.func.coalesce(_SETTLED_AS, sa.func.max(_ACCEPTED)) == 0, "rejected"),
    else_="disputed",
)
_REASON = sa.func.coalesce(
    sa.func.max(sa.case((_SETTLES, verdicts.c.reason))), sa.func.min(verdicts.c.reason)
)


def of_pass(run_id: int, by: Pass | None) -> sa.ColumnElement[bool]:
    """With None, of every pass."""
    of_run = verdicts.c.run_id == run_id
    if by is None:
        return of_run
    return of_run & (
        _SETTLES
        if by.round == SETTLEMENT
        else (verdicts.c.round == by.round) & (verdicts.c.reviewer == by.reviewer)
    )


def of_images(run_id: int, by: Pass | None = None) -> sa.Subquery:
    columns = (
        sa.func.min(verdicts.c.cluster).label("cluster"),
        _OUTCOME.label("outcome"),
        _REASON.label("reason"),
    )
    return (
        sa.select(verdicts.c.image_id, *columns)
        .where(of_pass(run_id, by))
        .group_by(verdicts.c.image_id)
        .subquery()
    )


def counts(view: View, run_id: int, by: Pass | None) -> list[tuple[int, Outcome, Reason | None, int]]:
    """The number of images for each cluster, outcome and reason."""
    judged = of_images(run_id, by)
    kind = (judged.c.cluster, judged.c.outcome, judged.c.reason)
    query = (
        sa.select(*kind, sa.func.count())
        .where(images.c.id == judged.c.image_id, view.visible)
        .group_by(*kind)
    )
    return [
        (cluster, outcome, reason, count)
        for cluster, outcome, reason, count in view.connection.execute(query)
    ]


def passes(view: View, run_id: int) -> list[Pass]:
    who = (verdicts.c.reviewer, verdicts.c.round)
    query = sa.select(*who).where(of_pass(run_id, None), ~_SETTLES).distinct().order_by(*who)
    return [Pass(**row._mapping) for row in view.connection.execute(query)]


def paired_counts(view: View, run_id: int, a: Pass, b: Pass) -> dict[tuple[bool, bool], int]:
    """Over the images that both passes judged: how often each pair of answers was given."""
    other = sa.select(verdicts.c.image_id, verdicts.c.accepted).where(of_pass(run_id, b)).subquery()
    answers = (verdicts.c.accepted, other.c.accepted)
    query = sa.select(*answers, sa.func.count()).where(
        of_pass(run_id, a),
        other.c.image_id == verdicts.c.image_id,
        images.c.id == verdicts.c.image_id,
        view.visible,
    )
    return {
        (first, second): count for first, second, count in view.connection.execute(query.group_by(*answers))
    }


def members(
    view: View,
    run_id: int,
    by: Pass | None,
    *,
    cluster: int | None = None,
    order: MemberOrder = "misfits",
    outcome: Outcome | None = None,
    cursor: str | None,
    limit: int,
) -> Page[ReviewedMember]:
    """Given a pass, only its own verdicts show, which is what keeps it blind."""
    own = (of_pass(run_id, by), verdicts.c.image_id == images.c.id)
    its_outcome, its_reason = (
        sa.select(column).where(*own).correlate(images).scalar_subquery() for column in (_OUTCOME, _REASON)
    )
    place = (run_members.c.cluster, run_members.c.doubt_rank if order == "misfits" else run_members.c.rank)
    columns = (pictures.c.width, pictures.c.height, its_outcome.label("outcome"), its_reason.label("reason"))
    query = runs.members_query(view, run_id, *runs.MEMBER, *columns, place[1].label("place")).join(
        pictures, runs.AS_CLUSTERED
    )
    after = cursor_numbers(cursor or "0-0", 2)
    if cluster is None:
        query = query.where(sa.tuple_(*place) > tuple(after))
    else:
        query = query.where(place[0] == cluster, place[1] > after[1])
    if outcome == "unreviewed":
        query = query.where(~sa.exists().where(*own))
    elif outcome is not None:
        judged = of_images(run_id, by)
        query = query.where(
            run_members.c.image_id.in_(sa.select(judged.c.image_id).where(judged.c.outcome == outcome))
        )
    found = list(view.connection.execute(query.order_by(None).order_by(*place).limit(limit + 1)))
    rows = page_of(found, limit, lambda row: f"{row.cluster}-{row.place}")
    return Page(items=[_reviewed(row) for row in rows.items], next_cursor=rows.next_cursor)


def disagreements(view: View, run_id: int, cursor: str | None, limit: int) -> Page[Disagreement]:
    disputed = members(view, run_id, None, order="central", outcome="disputed", cursor=cursor, limit=limit)
    found = {member.id: Disagreement(**vars(member), judgements=[]) for member in disputed.items}
    query = verdicts.select().where(of_pass(run_id, None), verdicts.c.image_id.in_(found))
    for row in view.connection.execute(query.order_by(verdicts.c.reviewer, verdicts.c.round)):
        found[row.image_id].judgements.append(Judgement(**row._mapping))
    return Page(items=list(found.values()), next_cursor=disputed.next_cursor)


def every_judgement(view: View, run_id: int) -> Iterator[tuple[Member, Outcome, Judgement | None]]:
    """A member that nobody judged comes once, with None."""
    judged = of_images(run_id)
    columns = (judged.c.outcome, *(verdicts.c[name] for name in Judgement.model_fields))
    query = runs.members_query(view, run_id, *runs.MEMBER, *columns).outerjoin(
        judged, judged.c.image_id == images.c.id
    )
    query = query.outerjoin(verdicts, of_pass(run_id, None) & (verdicts.c.image_id == images.c.id))
    for row in view.connection.execute(query.order_by(verdicts.c.reviewer, verdicts.c.round)):
        yield runs.member_from(row), row.outcome or "unreviewed", row.outcome and Judgement(**row._mapping)


def _reviewed(row: sa.Row[*tuple[Any, ...]]) -> ReviewedMember:
    return ReviewedMember(**{**row._mapping, "reason": row.reason if row.outcome == "rejected" else None})

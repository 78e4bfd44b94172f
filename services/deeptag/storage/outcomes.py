"""Reading verdicts."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from deeptag.core.fields import Page
from deeptag.core.reviews import Disagreement, Judgement, MemberOrder, Outcome, Pass, Reason, ReviewedMember
from deeptag.storage import runs, tallies
from deeptag.storage.catalogue import View
from deeptag.storage.judging import OUTCOME, REASON, SETTLEMENT, of_member, of_pass, unjudged
from deeptag.storage.statements import cursor_numbers, page_of
from deeptag.storage.tables import pictures, run_members
from deeptag.storage.tables.workbench import verdicts
from deeptag.storage.tallies import Tally, Way


def counts(tally: Tally, by: Pass | None) -> Iterator[tuple[int, Outcome, Reason | None, int]]:
    """Numbers of images, each after their cluster, outcome and reason."""
    for way, count in tally.items():
        if by is None:
            yield way.cluster, way.outcome, way.reason, count
        elif (key := (by.reviewer, by.round)) in (reasons := _reasons(way)):
            yield way.cluster, "rejected" if reasons[key] else "accepted", reasons[key], count


def passes(tally: Tally) -> list[Pass]:
    found = sorted({key for way in tally for key in _reasons(way)})
    return [Pass(reviewer=reviewer, round=number) for reviewer, number in found if number != SETTLEMENT]


def paired_counts(tally: Tally, among: list[Pass]) -> dict[tuple[Pass, Pass], Counter[tuple[bool, bool]]]:
    """For each two passes, over the images that both judged: how often each pair of answers was given."""
    found = {pair: Counter[tuple[bool, bool]]() for pair in itertools.combinations(among, 2)}
    for way, count in tally.items():
        reasons = _reasons(way)
        answers = [(by, not reasons[key]) for by in among if (key := (by.reviewer, by.round)) in reasons]
        for (a, first), (b, second) in itertools.combinations(answers, 2):
            found[a, b][first, second] += count
    return found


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
    its_outcome, its_reason = (of_member(fact, run_id, by) for fact in (OUTCOME, REASON))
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
    if outcome is not None:
        if not (clusters := _clusters_with(view, run_id, by, outcome)):
            return Page(items=[])
        query = query.where(run_members.c.cluster.in_(clusters), _has_outcome(run_id, by, outcome))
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


def every_judgement(view: View, run_id: int) -> sa.Result[*tuple[Any, ...]]:
    """`runs.MEMBER`, its outcome and a `Judgement`. A member that nobody judged comes once, with nulls."""
    given = verdicts.alias()
    columns = (
        of_member(OUTCOME, run_id).label("outcome"),
        *(given.c[name] for name in Judgement.model_fields),
    )
    query = runs.members_query(view, run_id, *runs.MEMBER, *columns)
    query = query.outerjoin(given, (given.c.run_id == run_id) & (given.c.image_id == run_members.c.image_id))
    return view.connection.execute(query.order_by(given.c.reviewer, given.c.round))


def _clusters_with(view: View, run_id: int, by: Pass | None, outcome: Outcome) -> list[int]:
    """So that no others are looked through. It counts the members that the caller may not see."""
    judged = list(counts(tallies.of_all(view, run_id), by))
    if outcome != "unreviewed":
        return sorted({cluster for cluster, its, _, _ in judged if its == outcome})
    waiting = Counter(runs.sizes_now(view, runs.get(replace(view, scope=view.scope.seeing_all()), run_id)))
    for cluster, _, _, count in judged:
        waiting[cluster] -= count
    return sorted(+waiting)


def _has_outcome(run_id: int, by: Pass | None, outcome: Outcome) -> sa.ColumnElement[bool]:
    if outcome == "unreviewed":
        return unjudged(run_id, by)
    if outcome == "accepted":
        return of_member(OUTCOME, run_id, by) == outcome
    # Rejections are few and have an index, so most members are spared the working out of their outcome.
    doubted = sa.exists().where(
        of_pass(run_id, by), verdicts.c.image_id == run_members.c.image_id, verdicts.c.accepted == sa.false()
    )
    return sa.case((doubted, of_member(OUTCOME, run_id, by))) == outcome


def _reasons(way: Way) -> dict[tuple[str, int], Reason | None]:
    return {(reviewer, number): reason for reviewer, number, reason in way.verdicts}


def _reviewed(row: sa.Row[*tuple[Any, ...]]) -> ReviewedMember:
    return ReviewedMember(**{**row._mapping, "reason": row.reason if row.outcome == "rejected" else None})

"""Reading a review."""

from typing import Annotated

from fastapi import Query, Response

from deeptag.clustering.review import collages, reports
from deeptag.clustering.review import tables as review_tables
from deeptag.core.fields import Page
from deeptag.core.review_reports import RunReview, TagFrequencies
from deeptag.core.reviews import Disagreement, MemberOrder, Outcome, Pass, ReviewedMember, Round, Words
from deeptag.gateway.parameters import Caller, Cursor, Limit, PathId, Services, binary, router_for
from deeptag.gateway.routes.clusterings import OneCluster
from deeptag.gateway.tables import TABLE, TableForm, table_download
from deeptag.storage import outcomes, reviews, runs, tables
from deeptag.storage.catalogue import View

router = router_for("Reviews")

_REVIEW = "/runs/{run_id}/review"
_Reviewer = Annotated[
    Words | None,
    Query(description="Only this reviewer's verdicts; the key holder's if just `round` is given."),
]
_Round = Annotated[
    Round | None, Query(description="Only this pass of hers; the first if just `reviewer` is given.")
]


@router.get(_REVIEW)
def get_review(
    services: Services, caller: Caller, run_id: PathId, reviewer: _Reviewer = None, round: _Round = None
) -> RunReview:
    """Notes and rejections for each cluster, agreement between passes, and consistency."""
    with services.catalogue.view_of(caller, tables.runs, run_id) as view:
        return reports.of_run(view, runs.get(view, run_id), _pass(view, run_id, reviewer, round))


@router.get(f"{_REVIEW}/members")
def list_reviewed_members(
    services: Services,
    caller: Caller,
    run_id: PathId,
    cluster: OneCluster = None,
    order: Annotated[
        MemberOrder, Query(description="Likely misfits first, or the nearest to the centre.")
    ] = "misfits",
    outcome: Annotated[Outcome | None, Query(description="Only members with this outcome.")] = None,
    reviewer: _Reviewer = None,
    round: _Round = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[ReviewedMember]:
    """Each member with its outcome. Name a pass to see only its own verdicts, and so to review blind."""
    with services.catalogue.view_of(caller, tables.runs, run_id) as view:
        runs.require_clusters(runs.get(view, run_id), cluster)
        by = _pass(view, run_id, reviewer, round)
        return outcomes.members(
            view, run_id, by, cluster=cluster, order=order, outcome=outcome, cursor=cursor, limit=limit
        )


@router.get(f"{_REVIEW}/disagreements")
def list_disagreements(
    services: Services, caller: Caller, run_id: PathId, cursor: Cursor = None, limit: Limit = 100
) -> Page[Disagreement]:
    """Members that one pass accepted and another rejected, until they are settled."""
    with services.catalogue.view_of(caller, tables.runs, run_id) as view:
        return outcomes.disagreements(view, run_id, cursor, limit)


@router.get(f"{_REVIEW}/export.{{form}}", **TABLE)
def export_review(services: Services, caller: Caller, run_id: PathId, form: TableForm) -> Response:
    """A row for each verdict, and one for each member that has none."""
    with services.catalogue.view_of(caller, tables.runs, run_id) as view:
        return table_download(
            review_tables.of_verdicts(view, runs.get(view, run_id)), form, f"review-{run_id}"
        )


@router.get("/runs/{run_id}/tags")
def count_run_tags(
    services: Services,
    caller: Caller,
    run_id: PathId,
    most: Annotated[
        int, Query(ge=1, le=10_000, description="How many tags, for the run and for each cluster.")
    ] = 20,
) -> TagFrequencies:
    """The commonest tags among the members."""
    with services.catalogue.view_of(caller, tables.runs, run_id) as view:
        return reports.tag_frequencies(view, runs.get(view, run_id), most)


@router.get("/runs/{run_id}/collage.jpg", **binary("image/jpeg"))
def get_collage(
    services: Services,
    caller: Caller,
    run_id: PathId,
    members: Annotated[
        collages.Choice, Query(description="The nearest to the centre, or random ones.")
    ] = "central",
    columns: Annotated[int, Query(ge=1, le=50, description="Pictures in a row.")] = 10,
    size: Annotated[int, Query(ge=16, le=256, description="The side of each picture.")] = 128,
    cluster: OneCluster = None,
) -> Response:
    """A row of pictures for each cluster."""
    with services.catalogue.view_of(caller, tables.runs, run_id) as view:
        rows = collages.chosen(view, runs.get(view, run_id), members, columns, cluster)
    jpeg = collages.draw(services.blobs, rows, columns, size)
    return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "private, no-cache"})


def _pass(view: View, run_id: int, reviewer: str | None, round: int | None) -> Pass | None:
    if reviewer is None and round is None:
        return None
    return Pass(reviewer=reviews.reviewer_named(view, run_id, reviewer), round=round or 1)

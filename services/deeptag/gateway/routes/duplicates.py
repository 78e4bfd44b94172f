from typing import Annotated, Literal

from fastapi import Depends, File, Query, Response, UploadFile

from deeptag.core.duplicates import (
    DuplicateCheck,
    Group,
    NewDecision,
    Pair,
    Preference,
    Relation,
    Signature,
    SweepRequest,
    Verdict,
)
from deeptag.core.fields import Page
from deeptag.core.jobs import Job
from deeptag.gateway.forms import received
from deeptag.gateway.paging import paged
from deeptag.gateway.parameters import (
    NO_NUL,
    Caller,
    Cursor,
    Limit,
    Name,
    PathId,
    Services,
    router_for,
)
from deeptag.gateway.tables import TABLE, TableForm, table_download
from deeptag.search.duplicates import decisions, listing
from deeptag.search.duplicates.report import Report
from deeptag.storage.catalogue import sibling

router = router_for("Duplicates")

DUPLICATES = "/collections/{name}/duplicates"


def _report(
    services: Services,
    caller: Caller,
    name: Name,
    other: Annotated[
        str | None,
        Query(pattern=NO_NUL, description="Between this collection and that one, instead of within it."),
    ] = None,
) -> Report:
    with services.catalogue.view(caller, name) as view:
        return services.reports.of(view, sibling(view, other))


Found = Annotated[Report, Depends(_report)]


@router.post(f"{DUPLICATES}/sweeps", status_code=202)
def sweep_for_duplicates(
    services: Services, caller: Caller, name: Name, request: SweepRequest | None = None
) -> Job:
    """Compares the images that are new since the last sweep with their nearest neighbours, on the pixels."""
    return services.search.sweep(caller, name, request or SweepRequest())


@router.get(DUPLICATES)
def list_duplicate_pairs(
    report: Found,
    relation: Annotated[Relation | None, Query(description="Only pairs of this kind.")] = None,
    decision: Annotated[
        Verdict | Literal["undecided", "any"] | None,
        Query(description="If omitted, all but `not_duplicate`."),
    ] = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[Pair]:
    """What sweeps have found, the surest first. Five or more identical files are paired through their first."""
    shown = {None: ("undecided", "same"), "any": ("undecided", "same", "not_duplicate")}.get(
        decision, (decision,)
    )

    def keep(pair: Pair) -> bool:
        return (
            relation in (None, pair.relation)
            and (pair.decision.verdict if pair.decision else "undecided") in shown
        )

    return paged(report.pairs, cursor, limit, keep)


@router.get(f"{DUPLICATES}/groups")
def list_duplicate_groups(report: Found, cursor: Cursor = None, limit: Limit = 100) -> Page[Group]:
    """The versions of each photograph, with a suggested master."""
    return paged(report.groups, cursor, limit)


@router.get(f"{DUPLICATES}/export.{{form}}", **TABLE)
def export_duplicates(report: Found, form: TableForm) -> Response:
    """A row for each pair, with its evidence, decision and groups."""
    return table_download(listing.as_table(report), form, "duplicates")


@router.post(f"{DUPLICATES}/check")
def check_for_duplicates(
    services: Services,
    caller: Caller,
    name: Name,
    file: Annotated[UploadFile, File(description="It is not stored.")],
) -> DuplicateCheck:
    """Tells whether the collection already holds this photograph."""
    with received([file], services.settings.scratch) as (upload,):
        return services.search.check_upload(caller, name, upload)


@router.post(f"{DUPLICATES}/decisions", status_code=201)
def decide_duplicate(services: Services, caller: Caller, name: Name, request: NewDecision) -> Signature:
    """Records that two images are the same, or are not duplicates. Nothing is deleted."""
    with services.catalogue.edit(caller, name) as edit:
        return decisions.decide(edit, request)


@router.put(f"{DUPLICATES}/preferred/{{image_id}}")
def prefer_copy(
    services: Services, caller: Caller, name: Name, image_id: PathId, request: Preference | None = None
) -> Signature:
    """Makes an image the preferred copy of its group. The latest choice in a group stands."""
    with services.catalogue.edit(caller, name) as edit:
        return decisions.prefer(edit, image_id, request.reviewer if request else None)


@router.delete(f"{DUPLICATES}/preferred/{{image_id}}", status_code=204)
def withdraw_preference(services: Services, caller: Caller, name: Name, image_id: PathId) -> None:
    """The group's previous choice, if it had one, stands again."""
    with services.catalogue.edit(caller, name) as edit:
        decisions.withdraw_preference(edit, image_id)

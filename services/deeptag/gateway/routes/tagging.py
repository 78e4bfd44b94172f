from typing import Annotated

from fastapi import Query

from deeptag.clustering import tag_audit
from deeptag.core.fields import Page
from deeptag.core.jobs import Job
from deeptag.core.tagging import (
    Action,
    ImageCount,
    Queue,
    Retagged,
    Retagging,
    Status,
    Suggestion,
    SuggestionDecisions,
    TagAudit,
)
from deeptag.gateway.paging import paged
from deeptag.gateway.parameters import NO_NUL, Caller, Cursor, Limit, Name, Services, Wanted, router_for
from deeptag.storage import filtering, images, suggestions, tags

router = router_for("Tags")

_SUGGESTIONS = "/collections/{name}/suggestions"


@router.get("/collections/{name}/image-count")
def count_images(services: Services, caller: Caller, name: Name, wanted: Wanted) -> ImageCount:
    """How many images a filter selects."""
    with services.catalogue.view(caller, name) as view:
        return ImageCount(count=images.count(view, filtering.matching(view, wanted)))


@router.post("/collections/{name}/tag-edits")
def retag_images(services: Services, caller: Caller, name: Name, request: Retagging) -> Retagged:
    """Adds and removes tags on every image that the filter selects, in one step that can be undone."""
    with services.catalogue.edit(caller, name) as edit:
        edited = tags.change_many(
            edit, images.matching_ids(edit, request.filter), request.add, request.remove
        )
        return tags.retagged(edit, edited)


@router.post("/collections/{name}/tag-audits", status_code=202)
def audit_tags(services: Services, caller: Caller, name: Name, request: TagAudit) -> Job:
    """Queues the tags that an image's neighbours speak against, and those that they have and it lacks."""
    with services.catalogue.view(caller, name, "curate") as view:
        tag_audit.check(view, request)
    return services.jobs.start_once(caller, view.id, tag_audit.TAG_AUDIT, request)


@router.get(f"{_SUGGESTIONS}/queues")
def list_queues(
    services: Services, caller: Caller, name: Name, cursor: Cursor = None, limit: Limit = 100
) -> Page[Queue]:
    """How many suggestions wait, by what made them and what they propose."""
    with services.catalogue.view(caller, name) as view:
        return paged(suggestions.queues(view), cursor, limit)


@router.get(_SUGGESTIONS)
def list_suggestions(
    services: Services,
    caller: Caller,
    name: Name,
    status: Annotated[Status, Query(description="Those that wait, or those that were decided.")] = "open",
    action: Annotated[Action | None, Query(description="Only missing tags, or only doubtful ones.")] = None,
    source: Annotated[str | None, Query(pattern=NO_NUL, description="Only those from this source.")] = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[Suggestion]:
    """The surest first."""
    with services.catalogue.view(caller, name) as view:
        return suggestions.page(view, status, action, source, cursor, limit)


@router.post(f"{_SUGGESTIONS}/decisions")
def decide_suggestions(
    services: Services, caller: Caller, name: Name, request: SuggestionDecisions
) -> Retagged:
    """Accepting edits the tags, in one step that can be undone. A dismissed suggestion is not made again."""
    with services.catalogue.edit(caller, name) as edit:
        return suggestions.decide(edit, request)

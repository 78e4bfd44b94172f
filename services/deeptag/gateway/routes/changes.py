from typing import Annotated

from fastapi import Query

from deeptag.core.connections import Changes
from deeptag.gateway.parameters import NO_NUL, Caller, Limit, Name, Services, router_for
from deeptag.storage import feed

router = router_for("Staying in step")


@router.get("/collections/{name}/changes")
def list_changes(
    services: Services,
    caller: Caller,
    name: Name,
    cursor: Annotated[
        str | None,
        Query(pattern=NO_NUL, description="A `next_cursor` or `resume_cursor`; the start if omitted."),
    ] = None,
    limit: Limit = 100,
) -> Changes:
    """Each image that was added, changed or deleted since the cursor, as it is now."""
    with services.catalogue.view(caller, name) as view:
        return feed.since(view, cursor, limit)

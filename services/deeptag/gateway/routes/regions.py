from deeptag.core.fields import Page
from deeptag.core.regions import NewRegion, Region
from deeptag.gateway.paging import paged
from deeptag.gateway.parameters import Caller, Cursor, Limit, Name, PathId, Services, router_for
from deeptag.gateway.routes.images import IMAGE, Version
from deeptag.storage import regions

router = router_for("Boxes")

_REGIONS = f"{IMAGE}/regions"


@router.get(_REGIONS)
def list_regions(
    services: Services,
    caller: Caller,
    name: Name,
    image_id: PathId,
    version: Version = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[Region]:
    """The boxes on a picture, in the order in which they were drawn."""
    with services.catalogue.view(caller, name) as view:
        return paged(regions.of_picture(view, image_id, version), cursor, limit)


@router.post(_REGIONS, status_code=201)
def add_region(
    services: Services, caller: Caller, name: Name, image_id: PathId, request: NewRegion
) -> Region:
    """Draws a box on the current picture. The very same box again only adds its tags."""
    with services.catalogue.edit(caller, name) as edit:
        return regions.add(edit, image_id, request)


@router.put(f"{_REGIONS}/{{region_id}}")
def replace_region(
    services: Services, caller: Caller, name: Name, image_id: PathId, region_id: PathId, request: NewRegion
) -> Region:
    """Moves the box and replaces its tags."""
    with services.catalogue.edit(caller, name) as edit:
        return regions.replace(edit, image_id, region_id, request)


@router.delete(f"{_REGIONS}/{{region_id}}", status_code=204)
def delete_region(
    services: Services, caller: Caller, name: Name, image_id: PathId, region_id: PathId
) -> None:
    """The image keeps its own tags."""
    with services.catalogue.edit(caller, name) as edit:
        regions.delete(edit, image_id, region_id)

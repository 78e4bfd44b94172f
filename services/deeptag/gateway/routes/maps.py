from typing import Annotated

from fastapi import Query

from deeptag.clustering import maps as mapping
from deeptag.core.fields import Id, Page
from deeptag.core.jobs import Job
from deeptag.core.maps import Map, MapPoints, MapRequest
from deeptag.gateway.parameters import Caller, Cursor, Limit, Name, PathId, Services, router_for
from deeptag.storage import maps
from deeptag.storage.tables import workbench

router = router_for("Maps")


@router.post("/collections/{name}/maps", status_code=202)
def make_map(services: Services, caller: Caller, name: Name, request: MapRequest) -> Job:
    """Lays the images out in two dimensions, with those that look alike close together."""
    with services.catalogue.view(caller, name, "curate") as view:
        mapping.check(view, request)
    return services.jobs.start_once(caller, view.id, mapping.MAP, request)


@router.get("/collections/{name}/maps")
def list_maps(
    services: Services, caller: Caller, name: Name, cursor: Cursor = None, limit: Limit = 100
) -> Page[Map]:
    """Newest first."""
    with services.catalogue.view(caller, name) as view:
        return maps.page(view, cursor, limit)


@router.get("/maps/{map_id}")
def get_map(
    services: Services,
    caller: Caller,
    map_id: PathId,
    run: Annotated[Id | None, Query(description="Also give each image's cluster in this run.")] = None,
) -> MapPoints:
    """Where each image lies."""
    with services.catalogue.view_of(caller, workbench.maps, map_id) as view:
        return maps.with_points(view, map_id, run)


@router.delete("/maps/{map_id}", status_code=204)
def delete_map(services: Services, caller: Caller, map_id: PathId) -> None:
    """It can be made again at any time."""
    with services.catalogue.edit_of(caller, workbench.maps, map_id) as edit:
        maps.delete(edit, map_id)

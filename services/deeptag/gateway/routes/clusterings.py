from typing import Annotated

from fastapi import Query, Response

from deeptag.clustering import export
from deeptag.core.clustering import ClusteringRequest, Member, Run, RunWithClusters
from deeptag.core.fields import Page
from deeptag.core.jobs import Job
from deeptag.core.scope import Scope
from deeptag.gateway.backend import Backend
from deeptag.gateway.parameters import (
    Caller,
    Cursor,
    Limit,
    Name,
    PathId,
    Services,
    binary,
    download,
    router_for,
)
from deeptag.storage import runs, tables

router = router_for("Clustering")


@router.post("/collections/{name}/clusterings", status_code=202)
def cluster(services: Services, caller: Caller, name: Name, request: ClusteringRequest) -> Job:
    """Runs K-means for each K and backbone. The job's result lists the runs and any elbow curves."""
    return services.clustering.cluster(caller, name, request)


@router.get("/collections/{name}/runs")
def list_runs(
    services: Services, caller: Caller, name: Name, cursor: Cursor = None, limit: Limit = 100
) -> Page[Run]:
    """Oldest first."""
    with services.catalogue.view(caller, name) as view:
        return runs.page(view, cursor, limit)


@router.get("/runs/{run_id}")
def get_run(
    services: Services,
    caller: Caller,
    run_id: PathId,
    members: Annotated[
        int | None, Query(ge=0, le=2**31, description="At most this many a cluster; all if omitted.")
    ] = None,
) -> RunWithClusters:
    """Each cluster's members, nearest its centre first. Images deleted since are left out."""
    with services.catalogue.view_of(caller, tables.runs, run_id) as view:
        return runs.with_clusters(view, run_id, members)


@router.get("/runs/{run_id}/members")
def list_members(
    services: Services,
    caller: Caller,
    run_id: PathId,
    cluster: Annotated[int | None, Query(ge=1, le=2**30, description="Only this cluster.")] = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[Member]:
    """By cluster, and then by distance to its centre."""
    with services.catalogue.view_of(caller, tables.runs, run_id) as view:
        return runs.members(view, run_id, cluster, cursor, limit)


@router.get("/runs/{run_id}/export.csv", **binary("text/csv"))
def export_run_table(services: Services, caller: Caller, run_id: PathId) -> Response:
    """A row for each member."""
    return download(export.as_csv(*_contents(services, caller, run_id)), "text/csv", f"run-{run_id}.csv")


@router.get("/runs/{run_id}/export.zip", **binary("application/zip"))
def export_run_folders(
    services: Services,
    caller: Caller,
    run_id: PathId,
    previews: Annotated[bool, Query(description="Small JPEGs instead of the originals.")] = False,
) -> Response:
    """A folder for each cluster, with copies named `<stem>__<id>.<ext>`, and `manifest.csv`."""
    archive = export.as_zip(services.blobs, *_contents(services, caller, run_id), previews=previews)
    return download(archive, "application/zip", f"run-{run_id}.zip")


def _contents(services: Backend, caller: Scope, run_id: int) -> tuple[Run, export.Members]:
    """Read at once, so that a slow download holds no transaction open."""
    with services.catalogue.view_of(caller, tables.runs, run_id) as view:
        return runs.get(view, run_id), list(runs.members_with_pictures(view, run_id))

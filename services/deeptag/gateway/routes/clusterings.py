from typing import Annotated

from fastapi import Query, Response

from deeptag.clustering import derivation, export
from deeptag.core.clustering import ClusteringRequest, Derivation, Member, Run, RunWithClusters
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
from deeptag.gateway.tables import TABLE, TableForm, table_download
from deeptag.storage import runs, tables

router = router_for("Clustering")

OneCluster = Annotated[int | None, Query(ge=1, le=2**30, description="Only this cluster.")]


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
    cluster: OneCluster = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[Member]:
    """By cluster, and then by distance to its centre."""
    with services.catalogue.view_of(caller, tables.runs, run_id) as view:
        return runs.members(view, run_id, cluster, cursor, limit)


@router.post("/runs/{run_id}/derivations", status_code=202)
def derive_run(services: Services, caller: Caller, run_id: PathId, step: Derivation) -> Job:
    """Splits a cluster, merges several or moves images. The job's result is a new run; this one stays as it is."""
    with services.catalogue.view_of(caller, tables.runs, run_id) as view:
        caller.require("curate")
        derivation.check(view, run_id, step)
    return services.jobs.start(
        caller, view.id, derivation.DERIVATION, derivation.RunDerivation(run_id=run_id, step=step)
    )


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


@router.get("/runs/{run_id}/export.{form}", **TABLE)
def export_run_table(services: Services, caller: Caller, run_id: PathId, form: TableForm) -> Response:
    """A row for each member."""
    return table_download(export.as_table(*_contents(services, caller, run_id)), form, f"run-{run_id}")


def _contents(services: Backend, caller: Scope, run_id: int) -> tuple[Run, export.Members]:
    """Read at once, so that a slow download holds no transaction open."""
    with services.catalogue.view_of(caller, tables.runs, run_id) as view:
        return runs.get(view, run_id), list(runs.members_with_pictures(view, run_id))

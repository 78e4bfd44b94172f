from datetime import timedelta

from deeptag.core.connections import RESCANS_PER_COLLECTION, NewRescan, Rescan
from deeptag.core.fields import Page
from deeptag.core.ingestion import FolderImport
from deeptag.gateway.parameters import Caller, Cursor, Limit, Name, PathId, Services, router_for
from deeptag.storage import standing
from deeptag.storage.statements import now
from deeptag.storage.tables.connections import rescans

router = router_for("Staying in step")

RESCANS = "/collections/{name}/rescans"


@router.post(RESCANS, status_code=201)
def schedule_rescan(services: Services, caller: Caller, name: Name, request: NewRescan) -> Rescan:
    """Imports the server's folders or buckets now, and again on a schedule, with your rights."""
    wanted = FolderImport(**{field: value for field, value in request if field != "every_seconds"})
    job = services.ingestion.import_folders(caller, name, wanted)
    schedule = {
        "every_seconds": request.every_seconds,
        "next_at": now() + timedelta(seconds=request.every_seconds),
    }
    with services.catalogue.edit(caller, name) as edit:
        fields = wanted.model_dump(mode="json")
        row = standing.add(edit, rescans, RESCANS_PER_COLLECTION, request=fields, job_id=job.id, **schedule)
    return Rescan(**row._mapping)


@router.get(RESCANS)
def list_rescans(
    services: Services, caller: Caller, name: Name, cursor: Cursor = None, limit: Limit = 100
) -> Page[Rescan]:
    """Oldest first. It needs the role `curate`, since it names the server's folders."""
    with services.catalogue.view(caller, name, "curate") as view:
        return standing.page(view, rescans, cursor, limit, lambda row: Rescan(**row._mapping))


@router.post(f"{RESCANS}/{{rescan_id}}/resume")
def resume_rescan(services: Services, caller: Caller, name: Name, rescan_id: PathId) -> Rescan:
    """A paused rescan runs now, and from then on with your rights."""
    with services.catalogue.edit(caller, name) as edit:
        return Rescan(**standing.resume(edit, rescans, rescan_id, next_at=now())._mapping)


@router.delete(f"{RESCANS}/{{rescan_id}}", status_code=204)
def delete_rescan(services: Services, caller: Caller, name: Name, rescan_id: PathId) -> None:
    """Its images stay, and an import that it started runs to its end."""
    with services.catalogue.edit(caller, name) as edit:
        standing.delete(edit, rescans, rescan_id)

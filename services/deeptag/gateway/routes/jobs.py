from deeptag.core.fields import Page
from deeptag.core.jobs import Job
from deeptag.gateway.parameters import Caller, Cursor, Limit, Name, PathId, Services, router_for
from deeptag.jobs import records
from deeptag.storage import tables

router = router_for("Jobs")


@router.get("/jobs/{job_id}")
def get_job(services: Services, caller: Caller, job_id: PathId) -> Job:
    """Its status and progress, and at the end its result or error."""
    with services.catalogue.view_of(caller, tables.jobs, job_id) as view:
        return records.get(view, job_id)


@router.get("/collections/{name}/jobs")
def list_jobs(
    services: Services, caller: Caller, name: Name, cursor: Cursor = None, limit: Limit = 100
) -> Page[Job]:
    """Newest first."""
    with services.catalogue.view(caller, name) as view:
        return records.page(view, cursor, limit)


@router.post("/jobs/{job_id}/cancel", status_code=202)
def cancel_job(services: Services, caller: Caller, job_id: PathId) -> Job:
    """The job stops at its next step and keeps what it has stored. A finished job stays as it is."""
    with services.catalogue.edit_of(caller, tables.jobs, job_id) as edit:
        return records.cancel(edit, job_id)


@router.post("/jobs/{job_id}/resume", status_code=202)
def resume_job(services: Services, caller: Caller, job_id: PathId) -> Job:
    """Runs a cancelled, failed or interrupted job again. An import goes on where it stopped."""
    return services.jobs.resume(caller, job_id)

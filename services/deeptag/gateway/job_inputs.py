"""Files that a job reads later, perhaps in another process."""

from fastapi import UploadFile

from deeptag.core.scope import Scope
from deeptag.gateway.backend import Backend
from deeptag.gateway.forms import received
from deeptag.storage import reclaiming
from deeptag.storage.blobs import file_digest


def kept_for_a_job(services: Backend, caller: Scope, collection: str, file: UploadFile) -> dict[str, str]:
    """Its `filename` and `digest`. A request with that `digest` keeps it from being reclaimed."""
    with services.catalogue.view(caller, collection, "curate"):
        pass
    with received([file], services.settings.scratch) as (upload,):
        services.blobs.put_file("job-inputs", upload.path, digest := file_digest(upload.path))
    with services.catalogue.database.write() as connection:
        reclaiming.spare(connection, services.blobs, "job-inputs", [digest])
    return {"filename": upload.filename, "digest": digest}

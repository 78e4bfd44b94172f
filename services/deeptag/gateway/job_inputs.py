"""Uploads that a job reads later."""

from fastapi import UploadFile

from deeptag.core.scope import Scope
from deeptag.gateway.backend import Backend
from deeptag.gateway.forms import received
from deeptag.storage import job_inputs


def kept_for_a_job(services: Backend, caller: Scope, collection: str, file: UploadFile) -> dict[str, str]:
    """Its `filename` and `digest`, for the job's request."""
    with services.catalogue.view(caller, collection, "curate"):
        pass
    with received([file], services.settings.scratch) as (upload,):
        digest = job_inputs.keep(services.catalogue.database, services.blobs, upload.path)
    return {"filename": upload.filename, "digest": digest}

import tempfile
from collections.abc import AsyncIterator
from datetime import timedelta
from pathlib import Path as FilePath
from typing import Annotated

from fastapi import Depends, Path, Request, Response
from fastapi.responses import FileResponse
from starlette.concurrency import run_in_threadpool

from deeptag.core.errors import InvalidInput, NotFound
from deeptag.core.jobs import Job
from deeptag.core.maintenance import Reclaimed, Restored
from deeptag.core.scope import Scope
from deeptag.gateway.backend import Backend
from deeptag.gateway.parameters import Caller, Held, Name, Services, binary, router_for
from deeptag.storage import audit, backups, reclaiming
from deeptag.storage.blobs import Kind, file_digest

router = router_for("Maintenance")

_BYTES = "application/octet-stream"
_RAW_BODY = {
    "requestBody": {"required": True, "content": {_BYTES: {"schema": {"type": "string", "format": "binary"}}}}
}
_BLOB = "/backup/blobs/{kind}/{digest}"

Digest = Annotated[str, Path(pattern="^[0-9a-f]{64}$", description="The SHA-256 of its bytes.")]


async def _body_for_restoring(
    services: Services, caller: Caller, request: Request
) -> AsyncIterator[FilePath]:
    """Of any size, since it is whatever was stored; so it is taken only from an administrator of an unused service."""

    def admit() -> None:
        caller.require_whole_service()
        with services.catalogue.database.read() as connection:
            backups.require_unused(connection)
        reclaiming.hold(services.catalogue.database)

    await run_in_threadpool(admit)
    with tempfile.TemporaryDirectory(dir=services.settings.scratch) as folder:
        with FilePath(folder, "body").open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)
        yield FilePath(file.name)


def _admit_and_record(services: Backend, caller: Scope) -> None:
    caller.require_whole_service()
    with services.catalogue.database.write() as connection:
        audit.record(connection, caller)


Body = Annotated[FilePath, Depends(_body_for_restoring)]


@router.post("/collections/{name}/verifications", status_code=202)
def verify_collection(services: Services, caller: Caller, name: Name) -> Job:
    """Reads back every stored original, preview and vector, and the masters that were imported in place."""
    return services.ingestion.verify(caller, name)


@router.post("/reclaim")
def reclaim_space(services: Services, caller: Caller) -> Reclaimed:
    """Deletes stored files that nothing has needed for the grace period. A server also does this by itself."""
    _admit_and_record(services, caller)
    grace = timedelta(hours=services.settings.reclaim_after_hours)
    return reclaiming.reclaim(services.catalogue.database, services.blobs, grace)


@router.get("/backup/catalogue", **binary(_BYTES))
def download_catalogue(services: Services, caller: Caller, held: Held) -> Response:
    """One moment of the whole catalogue, as a SQLite file. Nothing is reclaimed while a backup goes on."""
    _admit_and_record(services, caller)
    path = FilePath(
        held.enter_context(tempfile.TemporaryDirectory(dir=services.settings.scratch)), "catalogue"
    )
    backups.write_catalogue(services.catalogue.database, path)
    return FileResponse(path, media_type=_BYTES)


@router.get(_BLOB, **binary(_BYTES))
def download_blob(services: Services, caller: Caller, held: Held, kind: Kind, digest: Digest) -> Response:
    """A stored file that the catalogue names."""
    caller.require_whole_service()
    reclaiming.hold(services.catalogue.database)
    if not services.blobs.has(kind, digest):
        raise NotFound(f"{kind}/{digest} is not stored")
    return FileResponse(held.enter_context(services.blobs.local_file(kind, digest)), media_type=_BYTES)


@router.put(_BLOB, status_code=204, openapi_extra=_RAW_BODY)
def restore_blob(services: Services, kind: Kind, digest: Digest, body: Body) -> None:
    """The first step of a restore, once for each stored file of the backup."""
    if file_digest(body) != digest:
        raise InvalidInput(f"{kind}/{digest} does not match its checksum")
    services.blobs.put_file(kind, body, digest)


@router.put("/backup/catalogue", openapi_extra=_RAW_BODY)
def restore_catalogue(services: Services, caller: Caller, body: Body) -> Restored:
    """The last step of a restore, into a service that has never had a collection."""
    return backups.restore_catalogue(services.catalogue.database, services.blobs, caller, body)

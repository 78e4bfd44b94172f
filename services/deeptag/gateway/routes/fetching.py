from typing import Annotated

from fastapi import File, Form, UploadFile

from deeptag.core import fetching, limits
from deeptag.core.errors import InvalidInput, TooLarge
from deeptag.core.fetching import CommonsImport, IiifImport, IiifOptions, UploadedIiif, UrlImport
from deeptag.core.jobs import Job
from deeptag.gateway.forms import list_field, received, validated
from deeptag.gateway.parameters import Caller, Name, Services, router_for
from deeptag.storage import reclaiming
from deeptag.storage.blobs import file_digest

router = router_for("Adding images")

IMPORTS = "/collections/{name}/imports"


@router.post(f"{IMPORTS}/urls", status_code=202)
def import_urls(services: Services, caller: Caller, name: Name, request: UrlImport) -> Job:
    """Fetches pictures and keeps their originals. A URL that is stored is not fetched again."""
    return services.jobs.start(caller, name, fetching.URL_IMPORT, request)


@router.post(f"{IMPORTS}/iiif", status_code=202)
def import_iiif(services: Services, caller: Caller, name: Name, request: IiifImport) -> Job:
    """Fetches the pictures of a IIIF manifest or collection, with their canvases, labels and rights."""
    return services.jobs.start(caller, name, fetching.IIIF_IMPORT, request)


@router.post(f"{IMPORTS}/iiif/upload", status_code=202)
def import_iiif_file(
    services: Services,
    caller: Caller,
    name: Name,
    file: Annotated[UploadFile, File(description="A manifest or a collection, in JSON.")],
    size: Annotated[int | None, Form(description="The longer side to ask for; 2,000 if omitted.")] = None,
    limit: Annotated[int | None, Form(description="The most images to take; 100,000 if omitted.")] = None,
    tags: Annotated[tuple[str, ...], Form(description="Given to every image.")] = (),
    again: Annotated[bool, Form(description="Also fetch images that are stored or were deleted.")] = False,
) -> Job:
    """The same for a manifest or collection that you send. Its pictures are still fetched."""
    options = validated(IiifOptions, size=size, limit=limit, tags=list_field(tags), again=again)
    with received([file], services.settings.scratch) as (upload,):
        with services.catalogue.view(caller, name, "curate"):
            if upload.path.stat().st_size > limits.JSON_BODY_BYTES:
                raise TooLarge(
                    f"{upload.filename}: a manifest has at most {limits.JSON_BODY_BYTES // 2**20} MiB"
                )
        services.blobs.put_file("job-inputs", upload.path, digest := file_digest(upload.path))
    with services.catalogue.database.write() as connection:
        reclaiming.spare(connection, services.blobs, "job-inputs", [digest])
    request = UploadedIiif(**vars(options), filename=upload.filename, digest=digest)
    return services.jobs.start(caller, name, fetching.UPLOADED_IIIF_IMPORT, request)


@router.post(f"{IMPORTS}/commons", status_code=202)
def import_commons(services: Services, caller: Caller, name: Name, request: CommonsImport) -> Job:
    """Fetches a category tree of Wikimedia Commons, with each file's author, licence, page and SHA-1."""
    request.contact = request.contact or services.settings.contact
    with services.catalogue.view(caller, name, "curate"):
        if not request.contact:
            raise InvalidInput(
                "contact: Wikimedia requires an email address or URL of whoever runs a program; "
                "give one, or set DEEPTAG_CONTACT"
            )
    return services.jobs.start(caller, name, fetching.COMMONS_IMPORT, request)

from typing import Annotated

from fastapi import File, Form, UploadFile

from deeptag.core import fetching, limits
from deeptag.core.errors import InvalidInput, TooLarge
from deeptag.core.fetching import CommonsImport, IiifImport, IiifOptions, UploadedIiif, UrlImport
from deeptag.core.jobs import Job
from deeptag.gateway.forms import list_field, validated
from deeptag.gateway.job_inputs import kept_for_a_job
from deeptag.gateway.parameters import Caller, Name, Services, router_for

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
    if (file.size or 0) > limits.JSON_BODY_BYTES:
        raise TooLarge(f"{file.filename}: a manifest has at most {limits.JSON_BODY_BYTES // 2**20} MiB")
    request = UploadedIiif(**vars(options), **kept_for_a_job(services, caller, name, file))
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

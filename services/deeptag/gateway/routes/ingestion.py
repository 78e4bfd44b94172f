from collections.abc import Sequence
from typing import Annotated

from fastapi import File, Form, Response, UploadFile

from deeptag.core.errors import InvalidInput
from deeptag.core.fields import Precision
from deeptag.core.ingestion import (
    BatchDetails,
    Embeddings,
    FolderImport,
    ImageDetails,
    KnownSources,
    OfferedFiles,
    Uploaded,
    UploadedBatch,
)
from deeptag.core.jobs import Job
from deeptag.core.keywords import Keywords, sidecars_by_owner
from deeptag.core.sources import printable
from deeptag.gateway.backend import Backend
from deeptag.gateway.forms import json_field, list_field, received, validated
from deeptag.gateway.parameters import Caller, Name, Services, router_for
from deeptag.imaging.keywords.reading import sidecar_keywords
from deeptag.storage import arrivals

router = router_for("Adding images")

Files = Annotated[list[UploadFile], File(description="Repeat the field for up to 1,000 files.")]
ModelField = Annotated[str | None, Form(description="A backbone's name.", examples=["dinov2-small"])]
Text = str | None
Sidecars = Annotated[tuple[UploadFile, ...], File(description="XMP sidecars, named `a.xmp` or `a.tif.xmp`.")]


@router.post(
    "/collections/{name}/images",
    status_code=201,
    responses={
        200: {"model": Uploaded, "description": "These bytes are already stored under this identifier."}
    },
)
def upload_image(
    services: Services,
    caller: Caller,
    name: Name,
    response: Response,
    file: Annotated[UploadFile, File(description="The image; its format is told from its first bytes.")],
    external_id: Annotated[
        Text,
        Form(
            description="Your own identifier. New bytes under it make a new version.",
            examples=["1985.20.23-24"],
        ),
    ] = None,
    tags: Annotated[
        tuple[str, ...],
        Form(description="Repeat the field, or send a JSON array.", examples=[["Architecture|Stupa"]]),
    ] = (),
    objects: Annotated[
        tuple[str, ...], Form(description="The objects shown; sent like `tags`.", examples=[["1985.20"]])
    ] = (),
    metadata: Annotated[Text, Form(description="A JSON object.", examples=['{"year": 1962}'])] = None,
    sidecars: Sidecars = (),
    keywords: Annotated[
        Text,
        Form(
            description="Instead of `sidecars`: their keywords, in JSON.",
            examples=['{"paths": ["Architecture|Stupa"], "flat": ["1962"]}'],
        ),
    ] = None,
) -> Uploaded:
    """When this answers, the original is stored and the image is searchable. Its keywords become tags."""
    details = validated(
        ImageDetails,
        external_id=external_id,
        tags=list_field(tags),
        objects=list_field(objects),
        metadata=json_field("metadata", metadata),
        keywords=_keywords_in(services, sidecars) if sidecars else json_field("keywords", keywords),
    )
    with received([file], services.settings.scratch) as (upload,):
        image = services.ingestion.upload(caller, name, upload, details)
    if image.outcome == "unchanged":
        response.status_code = 200
    return image


@router.post("/collections/{name}/images/batch")
def upload_images(
    services: Services,
    caller: Caller,
    name: Name,
    files: Files,
    details: Annotated[
        Text,
        Form(
            description="A JSON array with an object for each file, in order: `external_id`, `tags`, `objects`, "
            "`metadata`, `keywords`, and `source` (your name for where the file lies) with `stamp` "
            "(text that changes when it does).",
            examples=['[{"external_id": "1985.20.23", "tags": ["Stupa"]}]'],
        ),
    ] = None,
    sidecars: Sidecars = (),
) -> UploadedBatch:
    """A file that cannot be read is listed with its reason, and the rest are stored."""
    each = validated(BatchDetails, details=json_field("details", details)).details or [ImageDetails()] * len(
        files
    )
    if len(each) != len(files):
        raise InvalidInput(f"details: it has {len(each)} entries for {len(files)} files")
    for place, own in _paired(files, sidecars).items():
        each[place] = each[place].model_copy(update={"keywords": _keywords_in(services, own)})
    with received(files, services.settings.scratch) as uploads:
        return services.ingestion.upload_batch(caller, name, list(zip(uploads, each, strict=True)))


@router.post("/collections/{name}/images/known")
def find_known_sources(services: Services, caller: Caller, name: Name, request: OfferedFiles) -> KnownSources:
    """Tells which files need not be uploaded again."""
    with services.catalogue.edit(caller, name) as edit:
        return arrivals.recognise(edit, request.files)


@router.post("/collections/{name}/imports", status_code=202)
def import_folders(services: Services, caller: Caller, name: Name, request: FolderImport) -> Job:
    """Imports folders that lie on the server, inside its import roots. Unchanged files are not read again."""
    return services.ingestion.import_folders(caller, name, request)


@router.post("/collections/{name}/vectors", status_code=202)
def load_vectors(
    services: Services,
    caller: Caller,
    name: Name,
    file: Annotated[
        UploadFile | None, File(description="A `.npz` with the arrays `filenames` and `vectors`.")
    ] = None,
    path: Annotated[
        Text, Form(description="Instead of `file`: such a file inside the server's import roots.")
    ] = None,
    model: ModelField = None,
) -> Job:
    """Loads precomputed vectors. Each joins the stored image of its name that lacks one, or becomes an image."""
    if path and not file:
        return services.ingestion.load_vectors(caller, name, model, path)
    if path or not file:
        raise InvalidInput("give exactly one of file and path")
    with received([file], services.settings.scratch) as (upload,):
        return services.ingestion.load_vectors(caller, name, model, upload)


@router.post("/embeddings")
def embed_images(
    services: Services,
    caller: Caller,
    files: Files,
    model: ModelField = None,
    precision: Annotated[Precision | None, Form(description="The server's setting if omitted.")] = None,
) -> Embeddings:
    """Gives each file's vector and stores nothing."""
    with received(files, services.settings.scratch) as uploads:
        return services.ingestion.embed(caller, uploads, model, precision)


def _keywords_in(services: Backend, sidecars: Sequence[UploadFile]) -> Keywords:
    with received(sidecars, services.settings.scratch) as uploads:
        return sidecar_keywords((upload.path, upload.filename) for upload in uploads)


def _paired(files: Sequence[UploadFile], sidecars: Sequence[UploadFile]) -> dict[int, list[UploadFile]]:
    """By the place of their picture. Names may carry folders, which tell namesakes apart."""
    names = [printable(file.filename or "") for file in files]
    by_name = {printable(sidecar.filename or ""): sidecar for sidecar in sidecars}
    owners = sidecars_by_owner([*names, *by_name])
    if stray := by_name.keys() - {sidecar for own in owners.values() for sidecar in own}:
        raise InvalidInput(f"sidecars: {min(stray)} is not named like a sidecar of any of the files")
    if len(by_name) < len(sidecars) or any(names.count(name) > 1 for name in owners if by_name):
        raise InvalidInput("sidecars: two files have one name; send each with its folder, as in a/1.jpg")
    return {
        place: own
        for place, name in enumerate(names)
        if (own := [by_name[sidecar] for sidecar in owners.get(name, ()) if sidecar in by_name])
    }

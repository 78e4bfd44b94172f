from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.responses import FileResponse

from deeptag.core.errors import NotFound
from deeptag.core.fields import Page
from deeptag.core.filters import Filter
from deeptag.core.images import Image, ImageChange, Picture, StoredVector
from deeptag.gateway import renditions
from deeptag.gateway.forms import validated
from deeptag.gateway.paging import paged
from deeptag.gateway.parameters import (
    Caller,
    Cursor,
    Held,
    Limit,
    Model,
    Name,
    PathId,
    Services,
    Wanted,
    binary,
    router_for,
)
from deeptag.storage import image_edits, images, masters, spaces, vectors
from deeptag.storage.statements import cursor_numbers, page_of

router = router_for("Images")

IMAGE = "/collections/{name}/images/{image_id}"
_IDS_IN_A_PAGE = 200_000
Version = Annotated[int | None, Query(ge=1, description="An earlier picture; the current one if omitted.")]


@router.get("/collections/{name}/images")
def list_images(
    services: Services,
    caller: Caller,
    name: Name,
    wanted: Wanted,
    tag: Annotated[tuple[str, ...], Query(description="Only images with all of these tags.")] = (),
    external_id: Annotated[str | None, Query(description="Only the image with this identifier.")] = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[Image]:
    """In the order in which they were added."""
    shortcuts = validated(Filter, tags=tag, external_id=external_id)
    wanted.tags += shortcuts.tags
    wanted.external_id = shortcuts.external_id or wanted.external_id
    with services.catalogue.view(caller, name) as view:
        return images.page(view, wanted, cursor, limit)


@router.get("/collections/{name}/image-ids")
def list_image_ids(
    services: Services,
    caller: Caller,
    name: Name,
    wanted: Wanted,
    cursor: Cursor = None,
    limit: Annotated[int, Query(ge=1, le=_IDS_IN_A_PAGE, description="Ids in a page.")] = _IDS_IN_A_PAGE,
) -> Page[int]:
    """In the order of the list of images. A filter's `ids` then fetches any stretch of that list at once."""
    (after,) = cursor_numbers(cursor or "0")
    with services.catalogue.view(caller, name) as view:
        return page_of(images.ids_after(view, wanted, after, limit + 1), limit, str)


@router.get(IMAGE)
def get_image(services: Services, caller: Caller, name: Name, image_id: PathId) -> Image:
    """The record, with its tags, objects and metadata."""
    with services.catalogue.view(caller, name) as view:
        return images.get(view, image_id)


@router.patch(IMAGE)
def update_image(
    services: Services, caller: Caller, name: Name, image_id: PathId, change: ImageChange
) -> Image:
    """Changes tags, metadata and objects, in one step."""
    with services.catalogue.edit(caller, name) as edit:
        return image_edits.update(edit, image_id, change)


@router.delete(IMAGE, status_code=204)
def delete_image(services: Services, caller: Caller, name: Name, image_id: PathId) -> None:
    """The image is gone from the next search. An imported file stays where it is."""
    with services.catalogue.edit(caller, name) as edit:
        image_edits.delete(edit, image_id)


@router.get(f"{IMAGE}/original", **binary("image/*"))
def get_original(
    request: Request,
    services: Services,
    caller: Caller,
    held: Held,
    name: Name,
    image_id: PathId,
    version: Version = None,
) -> Response:
    """The bytes as they were uploaded or imported."""
    with services.catalogue.view(caller, name) as view:
        picture = images.picture(view, image_id, version)
    masters.preview_of(picture)
    headers = _revalidated(picture.content)
    if is_kept(request, headers):
        return Response(status_code=304, headers=headers)
    path = held.enter_context(masters.original_file(services.blobs, picture))
    if path is None:
        raise NotFound(
            f"the master of {picture.filename} is no longer where it was imported from, or has changed"
        )
    return FileResponse(path, media_type=picture.media_type, filename=picture.filename, headers=headers)


@router.get(f"{IMAGE}/thumbnail", **binary("image/jpeg"))
def get_thumbnail(
    request: Request,
    services: Services,
    caller: Caller,
    name: Name,
    image_id: PathId,
    size: Annotated[
        int, Query(ge=16, le=2048, description="The longer side, at most the stored preview's.")
    ] = 256,
    version: Version = None,
) -> Response:
    """An upright sRGB JPEG, which is there even while the master's drive is away."""
    # Pillow is loaded on first use, since most commands show no picture.
    from deeptag.imaging.previews import thumbnail

    with services.catalogue.view(caller, name) as view:
        preview = masters.preview_of(images.picture(view, image_id, version))
    headers = _revalidated(f"{preview}-{size}")
    if is_kept(request, headers):
        return Response(status_code=304, headers=headers)
    return Response(
        thumbnail(services.blobs.get("previews", preview), size), media_type="image/jpeg", headers=headers
    )


@router.get(f"{IMAGE}/rendition", **binary("image/jpeg"))
def get_rendition(
    request: Request,
    services: Services,
    caller: Caller,
    name: Name,
    image_id: PathId,
    size: Annotated[
        int, Query(ge=16, le=renditions.LARGEST_SIDE, description="The longer side, at most the master's.")
    ] = 2048,
    version: Version = None,
) -> Response:
    """An upright sRGB JPEG of a master in any format, without its metadata; the preview while the master is away."""
    with services.catalogue.view(caller, name) as view:
        picture = images.picture(view, image_id, version)
    headers = _revalidated(renditions.name_of(picture, size))
    if is_kept(request, headers):
        return Response(status_code=304, headers=headers)
    made = services.renditions.of(picture, size)
    return Response(made.jpeg, media_type="image/jpeg", headers=_revalidated(made.name))


def _revalidated(content: str) -> dict[str, str]:
    """A browser keeps the bytes but asks each time, so that restricting an image acts at once."""
    return {"Cache-Control": "private, no-cache", "ETag": f'"{content}"'}


def is_kept(request: Request, headers: dict[str, str]) -> bool:
    return headers["ETag"] in request.headers.get("if-none-match", "")


@router.get(f"{IMAGE}/versions")
def list_versions(
    services: Services,
    caller: Caller,
    name: Name,
    image_id: PathId,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[Picture]:
    """Each picture that the image has had, oldest first."""
    with services.catalogue.view(caller, name) as view:
        stored = images.versions(view, image_id)
    return paged([Picture.model_validate(picture, from_attributes=True) for picture in stored], cursor, limit)


@router.delete(f"{IMAGE}/versions", status_code=204)
def purge_earlier_originals(services: Services, caller: Caller, name: Name, image_id: PathId) -> None:
    """Lets the stored originals of all but the current picture be reclaimed."""
    with services.catalogue.edit(caller, name) as edit:
        image_edits.purge_earlier_originals(edit, image_id)


@router.get(f"{IMAGE}/vector")
def get_vector(
    services: Services, caller: Caller, name: Name, image_id: PathId, model: Model = None
) -> StoredVector:
    """As the backbone gave it, not normalised."""
    with services.catalogue.view(caller, name) as view:
        return vectors.stored(view, spaces.ready_space(view, model), image_id)

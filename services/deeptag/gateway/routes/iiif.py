"""What a IIIF viewer reads. It sends no key and runs on another site, so the link itself is the secret."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path, Request, Response
from fastapi.responses import FileResponse
from pydantic_core import to_json

from deeptag.core.connections import Presentation
from deeptag.core.errors import NotFound
from deeptag.gateway import manifests, renditions
from deeptag.gateway.backend import Backend
from deeptag.gateway.keys import RateLimit
from deeptag.gateway.parameters import NO_NUL, Held, PathId, Services, binary
from deeptag.gateway.problems import documented
from deeptag.gateway.routes.images import is_kept
from deeptag.storage import images, masters, publications, regions
from deeptag.storage.images import StoredPicture

router = APIRouter(
    prefix="/iiif/{token}",
    tags=["Publications"],
    responses=documented(404, 429, 503),
    generate_unique_id_function=lambda route: route.name,
)

Token = Annotated[str, Path(pattern=NO_NUL, description="The secret part of a publication's link.")]

_MANIFEST_TYPE = f'application/ld+json;profile="{manifests.CONTEXT}"'
# Never from a cache without asking, so that restricting an image or withdrawing the link acts at once.
_PUBLIC = {"Access-Control-Allow-Origin": "*", "Cache-Control": "no-cache", "X-Robots-Tag": "noindex"}
_manifests_made = RateLimit(per_second=10)


def address_of(services: Backend, request: Request, token: str) -> str:
    settings, base = services.settings, request.base_url
    if "caller" in request.scope and request.scope["caller"].local and settings.port:
        # A command's own gateway is on a spare port, and goes when the command ends.
        base = base.replace(port=settings.port)
    return f"{(settings.public_url or str(base)).rstrip('/')}/iiif/{token}"


async def _not_too_often(token: Token) -> None:
    _manifests_made.take(token[:64])


@router.get(
    "/manifest.json",
    dependencies=[Depends(_not_too_often)],
    response_class=Response,
    responses={200: {"content": {"application/ld+json": {"schema": {"type": "object"}}}}},
)
def get_manifest(services: Services, request: Request, token: Token) -> Response:
    """A manifest of Presentation 3, with tags and boxes as annotations. It needs no key."""
    with publications.opened(services.catalogue, token) as (view, publication_id, presentation):
        shown = publications.shown(view, publication_id)
        found = images.by_ids(view, shown)
        boxes = regions.current(view, publications.holds(publication_id))
    base = address_of(services, request, token)
    document = manifests.manifest(base, presentation, [found[image_id] for image_id in shown], boxes)
    return Response(to_json(document), media_type=_MANIFEST_TYPE, headers=_PUBLIC)


@router.options("/manifest.json", include_in_schema=False)
def allow_other_sites() -> Response:
    """A viewer's `Accept` header names a profile in quotes, which makes a browser ask first."""
    return Response(status_code=204, headers=_PUBLIC | {"Access-Control-Allow-Headers": "*"})


@router.get("/images/{image_id}/picture", **binary("image/*"))
def get_published_picture(
    services: Services, request: Request, held: Held, token: Token, image_id: PathId
) -> Response:
    """A JPEG of up to 1,600 pixels; or, if the publication says so, a JPEG or PNG original. It needs no key."""
    picture, presentation = _published(services, token, image_id)
    wanted = presentation.originals and picture.media_type in manifests.SHOWN_AS_THEY_ARE
    if wanted and (path := held.enter_context(masters.original_file(services.blobs, picture))):
        return FileResponse(path, media_type=picture.media_type, headers=_PUBLIC)
    headers = _PUBLIC | {"ETag": f'"{renditions.name_of(picture, manifests.PICTURE_SIDE)}"'}
    if is_kept(request, headers):
        return Response(status_code=304, headers=headers)
    made = services.renditions.for_anyone(picture, manifests.PICTURE_SIDE)
    return Response(made.jpeg, media_type="image/jpeg", headers=_PUBLIC | {"ETag": f'"{made.name}"'})


@router.get("/images/{image_id}/thumbnail", **binary("image/jpeg"))
def get_published_thumbnail(services: Services, token: Token, image_id: PathId) -> Response:
    """A small JPEG. It needs no key."""
    from deeptag.imaging.previews import thumbnail

    preview = services.blobs.get("previews", masters.preview_of(_published(services, token, image_id)[0]))
    return Response(thumbnail(preview, manifests.THUMBNAIL_SIDE), media_type="image/jpeg", headers=_PUBLIC)


def _published(services: Backend, token: str, image_id: int) -> tuple[StoredPicture, Presentation]:
    with publications.opened(services.catalogue, token) as (view, publication_id, presentation):
        if not publications.shown(view, publication_id, only=image_id):
            raise NotFound("nothing is published at this address")
        return images.picture(view, image_id), presentation

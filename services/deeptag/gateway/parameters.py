"""The parameters that many routes share."""

from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.responses import StreamingResponse

from deeptag.core import limits
from deeptag.core.filters import Filter
from deeptag.core.scope import Scope
from deeptag.gateway.backend import Backend
from deeptag.gateway.forms import json_field, validated
from deeptag.gateway.gate import API_PREFIX
from deeptag.gateway.problems import documented
from deeptag.gateway.strict_route import StrictRoute


def router_for(tag: str) -> APIRouter:
    return APIRouter(
        prefix=API_PREFIX,
        tags=[tag],
        route_class=StrictRoute,
        responses=documented(400, 401, 403, 404, 409, 413, 422, 424, 429, 503),
        generate_unique_id_function=lambda route: route.name,
    )


def binary(media_type: str) -> dict[str, Any]:
    """Route options that document an answer which is a file."""
    content = {media_type: {"schema": {"type": "string", "format": "binary"}}}
    return {"response_class": Response, "responses": {200: {"content": content}}}


def download(chunks: Iterator[bytes], media_type: str, filename: str) -> Response:
    return StreamingResponse(
        chunks, media_type=media_type, headers={"Content-Disposition": f'attachment; filename="{filename}"'}
    )


async def _held() -> AsyncIterator[ExitStack]:
    with ExitStack() as stack:
        yield stack


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


async def _caller(request: Request) -> Scope:
    caller: Scope = request.scope["caller"]
    return caller


async def _wanted(
    filter: Annotated[
        str | None,
        Query(
            description="Only these images: a filter as in a search, in JSON.",
            examples=['{"metadata": {"year": 1962}}'],
        ),
    ] = None,
) -> Filter:
    return validated(Filter, json_field("filter", filter))


Wanted = Annotated[Filter, Depends(_wanted)]
Services = Annotated[Backend, Depends(_backend)]
Caller = Annotated[Scope, Depends(_caller)]
Held = Annotated[ExitStack, Depends(_held)]
"""Keeps things open until the response has been sent."""

NO_NUL = r"^[^\x00]*$"
Name = Annotated[str, Path(description="The collection's name.", pattern=NO_NUL, examples=["stupas"])]
PathId = Annotated[int, Path(ge=0, le=2**53, examples=[42])]
Model = Annotated[str | None, Query(description="One of the collection's backbones; its first if omitted.")]
Cursor = Annotated[str | None, Query(pattern=NO_NUL, description="The `next_cursor` of the page before.")]
Limit = Annotated[int, Query(ge=1, le=limits.PAGE_SIZE, description="Items in a page.")]

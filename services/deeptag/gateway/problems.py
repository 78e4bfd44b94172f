"""Errors as RFC 9457 problem documents."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import Field
from starlette.exceptions import HTTPException

from deeptag.core.errors import (
    PROBLEM_TYPE_PREFIX,
    DeepTagError,
    InvalidInput,
    NotFound,
    Overloaded,
    Unauthorized,
    Unavailable,
    explained_error,
)
from deeptag.core.fields import Record, explained

MEDIA_TYPE = "application/problem+json"

_HEADERS: dict[str, dict[str, str]] = {
    Unauthorized.kind: {"WWW-Authenticate": "Bearer"},
    Overloaded.kind: {"Retry-After": "1"},
    Unavailable.kind: {"Retry-After": "2"},
}


class Problem(Record):
    type: str = Field(examples=[f"{PROBLEM_TYPE_PREFIX}unreadable-image"])
    title: str = Field(examples=["Unprocessable Entity"])
    status: int = Field(examples=[422])
    detail: str = Field(examples=["scan-0412.tif: the file is empty"])


def problem_response(error: DeepTagError) -> JSONResponse:
    return _response(
        PROBLEM_TYPE_PREFIX + error.kind, error.http_status, str(error), _HEADERS.get(error.kind)
    )


def answer_errors_with_problems(app: FastAPI) -> None:
    """Those of the framework. The gate answers all others."""
    for kind in (HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _handle)


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": HTTPStatus(status).phrase, "content": content} for status in statuses}


async def _handle(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        return problem_response(_refusal(error.errors()))
    assert isinstance(error, HTTPException)
    # FastAPI wraps whatever is raised while it reads a body.
    if known := explained_error(error.__cause__):
        return problem_response(known)
    if error.status_code == NotFound.http_status:
        return problem_response(NotFound(f"there is nothing at {request.url.path}; /docs lists the routes"))
    return _response("about:blank", error.status_code, error.detail, error.headers)


def _refusal(faults: Sequence[Any]) -> DeepTagError:
    first = faults[0]
    if first["loc"][0] == "path":
        return NotFound(f"there is nothing at that address: {explained([first], skip=1)}")
    if first["loc"] == ("body",) and first["type"] in ("missing", "model_attributes_type"):
        return InvalidInput("the body must be a JSON object, sent with 'Content-Type: application/json'")
    return InvalidInput(explained(faults, skip=1))


def _response(kind: str, status: int, detail: str, headers: Mapping[str, str] | None) -> JSONResponse:
    detail = detail.encode(errors="replace").decode()
    problem = Problem(type=kind, title=HTTPStatus(status).phrase, status=status, detail=detail)
    return JSONResponse(problem.model_dump(), status, headers, MEDIA_TYPE)

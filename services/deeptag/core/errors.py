"""Every kind of failure that a caller can be told about, and its status in each transport."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

PROBLEM_TYPE_PREFIX = "urn:deeptag:problem:"


class DeepTagError(Exception):
    """A failure whose message is written for the user. Anything else that is raised is a bug."""

    kind: ClassVar[str] = "internal"
    http_status: ClassVar[int] = 500
    grpc_status: ClassVar[str] = "INTERNAL"


class InvalidInput(DeepTagError):
    kind, http_status, grpc_status = "invalid-input", 422, "INVALID_ARGUMENT"


class UnreadableImage(DeepTagError):
    """The message is the cause alone; whoever knows the file's name puts it in front."""

    kind, http_status, grpc_status = "unreadable-image", 422, "INVALID_ARGUMENT"


class TooLarge(DeepTagError):
    kind, http_status, grpc_status = "too-large", 413, "OUT_OF_RANGE"


class Unauthorized(DeepTagError):
    kind, http_status, grpc_status = "unauthorized", 401, "UNAUTHENTICATED"


class Forbidden(DeepTagError):
    kind, http_status, grpc_status = "forbidden", 403, "PERMISSION_DENIED"


class NotFound(DeepTagError):
    kind, http_status, grpc_status = "not-found", 404, "NOT_FOUND"


class Conflict(DeepTagError):
    kind, http_status, grpc_status = "conflict", 409, "FAILED_PRECONDITION"


class WeightsUnavailable(DeepTagError):
    """A backbone's weights cannot be downloaded, or are not the ones expected."""

    kind, http_status, grpc_status = "weights-unavailable", 424, "FAILED_PRECONDITION"


class Unavailable(DeepTagError):
    """Something that the call needs is down or full; the same call may succeed later."""

    kind, http_status, grpc_status = "unavailable", 503, "UNAVAILABLE"


class Overloaded(DeepTagError):
    kind, http_status, grpc_status = "overloaded", 429, "RESOURCE_EXHAUSTED"


class MissingBytes(DeepTagError):
    """The catalogue names a stored file that the blob store does not have. Waiting will not help."""

    kind, http_status, grpc_status = "missing-bytes", 500, "DATA_LOSS"


FILE_FAULTS = (UnreadableImage, TooLarge, InvalidInput, Conflict)
"""Errors that concern one file, so that the others in its batch go on."""


@contextmanager
def naming(filename: str) -> Iterator[None]:
    try:
        yield
    except FILE_FAULTS as error:
        raise type(error)(f"{filename}: {error}") from None


def explained_error(error: BaseException | None) -> DeepTagError | None:
    """The error as a caller should hear it, or None for a bug. A disk can fill under any line that writes."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Unavailable("the server's disk is full")
    return error if isinstance(error, DeepTagError) else None


def error_of_kind(kind: str, message: str) -> DeepTagError:
    """Rebuild an error on the far side of a transport."""
    kinds = {error.kind: error for error in DeepTagError.__subclasses__()}
    return kinds.get(kind, DeepTagError)(message)

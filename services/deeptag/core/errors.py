"""Every kind of failure that a caller can be told about, and its status in each transport."""

from typing import ClassVar

PROBLEM_TYPE_PREFIX = "urn:deeptag:problem:"


class DeepTagError(Exception):
    """A failure whose message is written for the user. Anything else that is raised is a bug."""

    kind: ClassVar[str] = "internal"
    http_status: ClassVar[int] = 500


class InvalidInput(DeepTagError):
    kind, http_status = "invalid-input", 422


class UnreadableImage(DeepTagError):
    """The message is the cause alone; whoever knows the file's name puts it in front."""

    kind, http_status = "unreadable-image", 422


class TooLarge(DeepTagError):
    kind, http_status = "too-large", 413


class Unauthorized(DeepTagError):
    kind, http_status = "unauthorized", 401


class Forbidden(DeepTagError):
    kind, http_status = "forbidden", 403


class NotFound(DeepTagError):
    kind, http_status = "not-found", 404


class Conflict(DeepTagError):
    kind, http_status = "conflict", 409


class WeightsUnavailable(DeepTagError):
    """A backbone's weights cannot be downloaded, or are not the ones expected."""

    kind, http_status = "weights-unavailable", 424


class Unavailable(DeepTagError):
    """Something that the call needs is down or full; the same call may succeed later."""

    kind, http_status = "unavailable", 503


def error_of_kind(kind: str, message: str) -> DeepTagError:
    """Rebuild an error on the far side of a transport."""
    kinds = {error.kind: error for error in DeepTagError.__subclasses__()}
    return kinds.get(kind, DeepTagError)(message)

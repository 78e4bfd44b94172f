"""What a signed-in browser shows in place of its key: a cookie, and a pass that goes with it.

Browsers send a cookie to every port of a host, and with requests that other pages make. So the cookie is only half of
a session. The other half is kept by the app's own origin, and comes in a header. Pictures and downloads cannot send
one; their addresses carry a second pass, which is derived from the first and can only read.
"""

import secrets
from dataclasses import dataclass

from starlette.requests import HTTPConnection

from deeptag.core.fields import Record
from deeptag.storage.keys import digest_of

_HEADER = "x-deeptag-pass"
_PARAMETER = "_pass"


class Passes(Record):
    write_pass: str
    read_pass: str


@dataclass(frozen=True)
class NewSession:
    cookie: str
    passes: Passes
    digest: str


def new_session(app_address: str) -> NewSession:
    """Each address has a cookie of its own name, so that two DeepTags on a host leave each other signed in."""
    cookie, write_pass = (
        secrets.token_urlsafe(32),
        f"{digest_of(app_address)[:8]}.{secrets.token_urlsafe(32)}",
    )
    passes = Passes(write_pass=write_pass, read_pass=_read_pass(write_pass))
    return NewSession(cookie, passes, _digest(cookie, passes.read_pass))


def cookie_name(any_pass: str) -> str:
    return f"deeptag-{any_pass[:8]}"


def shown_pass(request: HTTPConnection) -> str | None:
    """As a read pass, unless a key is sent. Only the header will do for a request that may change something."""
    if "authorization" in request.headers:
        return None
    if write_pass := request.headers.get(_HEADER):
        return _read_pass(write_pass)
    return request.query_params.get(_PARAMETER) if request.scope["method"] in ("GET", "HEAD") else None


def session_digest(request: HTTPConnection, read_pass: str) -> str:
    return _digest(request.cookies.get(cookie_name(read_pass), ""), read_pass)


def _digest(cookie: str, read_pass: str) -> str:
    return digest_of(digest_of(cookie) + read_pass)


def _read_pass(write_pass: str) -> str:
    return f"{write_pass[:8]}.{digest_of(write_pass)[:32]}"

"""Who a request is from, and whether they are asking too fast."""

import time
from collections.abc import Mapping

from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection

from deeptag.core.errors import Overloaded, Unauthorized
from deeptag.core.scope import Scope
from deeptag.gateway import passes
from deeptag.storage import keys, sessions
from deeptag.storage.database import Database

_BURST_SECONDS = 5
_WRONG_KEYS_A_SECOND = 50
_CALLERS_REMEMBERED = 10_000


class RateLimit:
    """A token bucket for each caller, in one gateway process and on its event loop."""

    def __init__(self, per_second: float) -> None:
        self._per_second = per_second
        self._refilled_at: dict[str, float] = {}

    def take(self, caller: str) -> None:
        now = time.monotonic()
        refilled_at = max(self._refilled_at.get(caller, now), now) + 1 / self._per_second
        if refilled_at > now + _BURST_SECONDS:
            raise Overloaded(f"more than {self._per_second:g} requests a second; slow down")
        if len(self._refilled_at) > _CALLERS_REMEMBERED:
            self._refilled_at.clear()
        self._refilled_at[caller] = refilled_at


class Keyring:
    """`fixed` keys come from the settings. Issued ones are looked up each time, so revoking one acts at once."""

    def __init__(self, fixed: Mapping[str, Scope], database: Database, requests_per_second: int) -> None:
        # Looking up a digest takes no longer for a nearly right key.
        self._fixed = {keys.digest_of(key): scope for key, scope in fixed.items()}
        self._database = database
        self._requests = RateLimit(requests_per_second)
        self._wrong_keys = RateLimit(_WRONG_KEYS_A_SECOND)

    async def scope_for(self, request: HTTPConnection) -> Scope:
        read_pass = passes.shown_pass(request)
        if read_pass:
            digest, scope = await run_in_threadpool(self._behind, passes.session_digest(request, read_pass))
        else:
            digest = bearer_digest(request)
            scope = self._fixed.get(digest) or await run_in_threadpool(self._issued, digest)
        if scope is None:
            self._wrong_keys.take(request.client.host if request.client else "")
            raise Unauthorized(
                "your session has ended; sign in again" if read_pass else "that key is not valid"
            )
        if not scope.local:
            self._requests.take(digest)
        return scope

    def _issued(self, digest: str) -> Scope | None:
        with self._database.read() as connection:
            return keys.scope_of(connection, digest)

    def _behind(self, session_digest: str) -> tuple[str, Scope | None]:
        with self._database.read() as connection:
            digest = sessions.key_digest_of(connection, session_digest) or ""
            return digest, self._fixed.get(digest) or keys.scope_of(connection, digest)


def bearer_digest(request: HTTPConnection) -> str:
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not key.strip():
        raise Unauthorized("send your key in the header 'Authorization: Bearer KEY'")
    return keys.digest_of(key.strip())

"""What every request passes around its route: the key, the request id, the clock and the handling of errors."""

import logging
import re
import time

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from deeptag.core import metrics
from deeptag.core.errors import DeepTagError, explained_error
from deeptag.core.sources import printable
from deeptag.core.tracing import tracing
from deeptag.gateway.keys import Keyring
from deeptag.gateway.problems import problem_response

API_PREFIX = "/v1"
SESSION_PATH = "/session"

_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
# It opens a publication as a key would, and so stays out of logs.
_PUBLICATION_TOKEN = re.compile(r"(?<=^/iiif/)[^/]+")

log = logging.getLogger(__name__)


class Gate:
    def __init__(self, app: ASGIApp, keyring: Keyring) -> None:
        self._app = app
        self._keyring = keyring

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        started, status = time.perf_counter(), None
        action = f"{scope['method']} {_PUBLICATION_TOKEN.sub('-', printable(scope['path']))[:1000]}"

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).update(
                    {"X-Content-Type-Options": "nosniff", "X-Request-ID": trace.request_id}
                )
            await send(message)

        with tracing(headers.get("x-request-id"), action) as trace:
            try:
                if f"{scope['path']}/".startswith(f"{API_PREFIX}/") or scope["path"] == SESSION_PATH:
                    scope["caller"] = await self._keyring.scope_for(HTTPConnection(scope))
                await self._app(scope, receive, send_noting_status)
            except ClientDisconnect:
                status = 499
            except Exception as error:
                if status is not None:
                    raise  # Breaking the connection is the only way left to say that the answer is not whole.
                if not (known := explained_error(error)):
                    log.exception("%s failed", action)
                    known = DeepTagError("an internal error occurred; the server's log has the details")
                await problem_response(known)(scope, receive, send_noting_status)
            finally:
                _record(scope, action, status or 500, time.perf_counter() - started)


def _record(scope: Scope, action: str, status: int, seconds: float) -> None:
    method = scope["method"] if scope["method"] in _METHODS else "other"
    in_api = scope["path"].startswith(API_PREFIX)
    route = getattr(scope.get("route"), "path", f"{API_PREFIX}/unmatched" if in_api else "unmatched")
    metrics.REQUESTS.labels(method, route, status).observe(seconds)
    if in_api:
        holder = scope["caller"].holder if "caller" in scope else None
        log.info(
            "%s",
            action,
            extra={"facts": {"status": status, "ms": round(1000 * seconds, 1), "holder": holder}},
        )

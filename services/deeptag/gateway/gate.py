"""What every request passes before a route reads its body: the key, the size limit and the clock."""

import logging
import time
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response, params
from fastapi.routing import APIRoute
from pydantic import ByteSize
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from deeptag.core import limits, metrics
from deeptag.core.errors import DeepTagError, TooLarge, explained_error
from deeptag.core.sources import printable
from deeptag.core.tracing import tracing
from deeptag.gateway.keys import Keyring
from deeptag.gateway.problems import problem_response

API_PREFIX = "/v1"

_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_FORM_OVERHEAD_BYTES = 2**20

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
        action = f"{scope['method']} {printable(scope['path'])[:1000]}"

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
                if f"{scope['path']}/".startswith(f"{API_PREFIX}/"):
                    address, _ = scope.get("client") or ("", 0)
                    scope["caller"] = await self._keyring.scope_for(headers.get("authorization"), address)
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
    metrics.REQUESTS.labels(method, getattr(scope.get("route"), "path", "unmatched"), status).observe(seconds)
    if scope["path"].startswith(API_PREFIX):
        holder = scope["caller"].holder if "caller" in scope else None
        log.info(
            "%s",
            action,
            extra={"facts": {"status": status, "ms": round(1000 * seconds, 1), "holder": holder}},
        )


class SizeLimitedRoute(APIRoute):
    """Refuses a body by its declared length, and counts it as it arrives in case none is declared."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        if self.openapi_extra and "requestBody" in self.openapi_extra:
            return handle  # It streams its own body.
        takes_files = self.body_field is not None and isinstance(self.body_field.field_info, params.Form)

        async def handle_within_limit(request: Request) -> Response:
            limit = (
                request.app.state.backend.settings.max_upload_bytes if takes_files else limits.JSON_BODY_BYTES
            )
            received = 0

            def check(size: int) -> None:
                if size > limit + takes_files * _FORM_OVERHEAD_BYTES:
                    raise TooLarge(
                        f"the request is larger than the limit of {ByteSize(limit).human_readable(separator=' ')}"
                    )

            async def receive() -> Message:
                nonlocal received
                message = await request.receive()
                received += len(message.get("body", b""))
                check(received)
                return message

            check(int(request.headers.get("content-length", 0)))
            return await handle(Request(request.scope, receive))

        return handle_within_limit

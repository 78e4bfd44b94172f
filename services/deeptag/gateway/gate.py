"""What every request passes before a route reads its body: the key, the size limit and the clock."""

import time
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response, params
from fastapi.routing import APIRoute
from pydantic import ByteSize
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from deeptag.core import limits, metrics
from deeptag.core.errors import DeepTagError, TooLarge
from deeptag.gateway.keys import Keyring
from deeptag.gateway.problems import problem_response

API_PREFIX = "/v1"

_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_FORM_OVERHEAD_BYTES = 2**20


class Gate:
    def __init__(self, app: ASGIApp, keyring: Keyring) -> None:
        self._app = app
        self._keyring = keyring

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = time.perf_counter(), 500

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message)["X-Content-Type-Options"] = "nosniff"
            await send(message)

        try:
            await self._admitted(scope)(scope, receive, send_noting_status)
        finally:
            method = scope["method"] if scope["method"] in _METHODS else "other"
            route = getattr(scope.get("route"), "path", "unmatched")
            metrics.REQUESTS.labels(method, route, status).observe(time.perf_counter() - started)

    def _admitted(self, scope: Scope) -> ASGIApp:
        if f"{scope['path']}/".startswith(f"{API_PREFIX}/"):
            try:
                scope["caller"] = self._keyring.scope_for(Headers(scope=scope).get("authorization"))
            except DeepTagError as error:
                return problem_response(error)
        return self._app


class SizeLimitedRoute(APIRoute):
    """Refuses a body by its declared length, and counts it as it arrives in case none is declared."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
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

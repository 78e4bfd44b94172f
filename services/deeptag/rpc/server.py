"""Serving one service: the token, the request id, errors, health and draining, once for all its calls."""

import hmac
import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health, health_pb2_grpc
from grpc_health.v1.health_pb2 import HealthCheckResponse

from deeptag.core import metrics
from deeptag.core.cluster_settings import ClusterSettings
from deeptag.core.errors import (
    DeepTagError,
    InvalidInput,
    Unauthorized,
    Unavailable,
    explained_error,
)
from deeptag.core.ingestion import Upload
from deeptag.core.places import Places
from deeptag.core.tracing import tracing
from deeptag.rpc.messages import (
    ACTION,
    ERROR_DETAIL,
    ERROR_KIND,
    MESSAGE_LIMITS,
    REQUEST_ID,
    json_of,
    received,
    scope_of,
)
from deeptag.rpc.servicers import Calls

_THREADS = 136
# Below the number of threads, so that a probe is answered however busy the service is.
_CALLS_AT_ONCE = 128
_DRAIN_SECONDS = 15

log = logging.getLogger(__name__)


@contextmanager
def serving(
    settings: ClusterSettings, service: ServiceDescriptor, calls: Calls
) -> Iterator[Callable[[], None]]:
    """Yields the function that declares the service ready."""
    server = grpc.server(
        ThreadPoolExecutor(_THREADS, thread_name_prefix="call"),
        options=[
            *MESSAGE_LIMITS,
            ("grpc.so_reuseport", 0),
            # Callers look a name up again only when they reconnect, which is how they find new replicas.
            ("grpc.max_connection_age_ms", 60_000),
            ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
        ],
    )
    places = Places(_CALLS_AT_ONCE, "the service is busy")
    handlers = {method.name: _Handler(settings, method, calls, places).bound() for method in service.methods}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service.full_name, handlers)])
    states = health.HealthServicer()
    states.set("", HealthCheckResponse.NOT_SERVING)
    states.set("liveness", HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(states, server)
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    try:
        server.add_insecure_port(f"{host}:{settings.port}")
    except RuntimeError:
        raise InvalidInput(f"cannot listen on {host}:{settings.port}") from None
    server.start()
    try:
        yield lambda: states.set("", HealthCheckResponse.SERVING)
    finally:
        states.set("", HealthCheckResponse.NOT_SERVING)
        server.stop(_DRAIN_SECONDS).wait()


class _Handler:
    def __init__(
        self, settings: ClusterSettings, method: MethodDescriptor, calls: Calls, places: Places
    ) -> None:
        assert settings.service_token is not None
        self._authorization = f"Bearer {settings.service_token.get_secret_value()}".encode()
        self._scratch = settings.scratch
        self._method = method
        self._call = calls[method.name]
        self._response = GetMessageClass(method.output_type)
        self._places = places

    def bound(self) -> Any:
        kind = (
            grpc.stream_unary_rpc_method_handler
            if self._method.client_streaming
            else grpc.unary_unary_rpc_method_handler
        )
        return kind(
            self._handle,
            GetMessageClass(self._method.input_type).FromString,
            self._response.SerializeToString,
        )

    def _handle(self, request: Any, context: grpc.ServicerContext) -> Any:
        metadata: dict[str, Any] = dict(context.invocation_metadata())
        started = time.perf_counter()
        failure: DeepTagError | None = None
        with tracing(metadata.get(REQUEST_ID), metadata.get(ACTION, b"").decode(errors="replace") or None):
            try:
                return self._answer(request, metadata.get("authorization", ""))
            except grpc.RpcError:
                failure = Unavailable("the caller went away")
            except Exception as error:
                if not (failure := explained_error(error)):
                    log.exception("%s failed", self._method.name)
                    failure = DeepTagError("an internal error occurred; the server's log has the details")
            finally:
                seconds, status = time.perf_counter() - started, failure.grpc_status if failure else "OK"
                metrics.CALLS.labels(self._method.name, status).observe(seconds)
                log.info(
                    "%s",
                    self._method.name,
                    extra={"facts": {"status": status, "ms": round(1000 * seconds, 1)}},
                )
        detail = str(failure).encode(errors="replace")[:8000].decode(errors="ignore").encode()
        context.set_trailing_metadata(((ERROR_KIND, failure.kind), (ERROR_DETAIL, detail)))
        return context.abort(grpc.StatusCode[failure.grpc_status], failure.kind)

    def _answer(self, request: Any, authorization: str) -> Any:
        if not hmac.compare_digest(authorization.encode(), self._authorization):
            raise Unauthorized("this call needs the service token")
        with self._places.taken(), ExitStack() as held:
            files: list[Upload] = []
            if self._method.client_streaming:
                request, files = held.enter_context(received(request, self._scratch))
            record = self._call(scope_of(request.caller), request, files)
        return self._response(**{self._method.output_type.fields[0].name: json_of(record)})

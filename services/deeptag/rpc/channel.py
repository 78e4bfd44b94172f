"""Calling a service: balanced over its replicas, with a deadline, and retried only where that does no harm."""

import json
from collections.abc import Sequence
from typing import Any, TypeVar

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from pydantic import BaseModel

from deeptag.core import tracing
from deeptag.core.errors import DeepTagError, Overloaded, Unavailable, error_of_kind
from deeptag.core.ingestion import Upload
from deeptag.rpc.messages import ACTION, ERROR_DETAIL, ERROR_KIND, MESSAGE_LIMITS, REQUEST_ID, with_files

Answer = TypeVar("Answer", bound=BaseModel)

_RETRIES = {
    "maxAttempts": 3,
    "initialBackoff": "0.05s",
    "maxBackoff": "0.5s",
    "backoffMultiplier": 2,
    "retryableStatusCodes": ["UNAVAILABLE"],
}
_DEADLINE_SECONDS = 120


class ServiceChannel:
    def __init__(self, address: str, token: str, service: ServiceDescriptor, seconds_a_file: float) -> None:
        self._name = service.name.removesuffix("Service").lower()
        self._authorization = ("authorization", f"Bearer {token}")
        self._seconds_a_file = seconds_a_file
        repeatable = [
            {"service": service.full_name, "method": method.name}
            for method in service.methods
            if method.GetOptions().idempotency_level
        ]
        config = {
            "loadBalancingConfig": [{"round_robin": {}}],
            "methodConfig": [{"name": repeatable, "retryPolicy": _RETRIES}] if repeatable else [],
        }
        self._channel = grpc.insecure_channel(
            address,
            [
                *MESSAGE_LIMITS,
                ("grpc.service_config", json.dumps(config)),
                ("grpc.service_config_disable_resolution", 1),
                ("grpc.per_rpc_retry_buffer_size", 32 * 2**20),
                ("grpc.enable_http_proxy", 0),
                ("grpc.initial_reconnect_backoff_ms", 200),
                ("grpc.max_reconnect_backoff_ms", 1000),
                ("grpc.dns_min_time_between_resolutions_ms", 2000),
                ("grpc.keepalive_time_ms", 20_000),
                ("grpc.http2.max_pings_without_data", 0),
            ],
        )
        self._calls = {method.input_type.name: self._bound(method) for method in service.methods}

    def call(self, request: Message, answer: type[Answer], uploads: Sequence[Upload] | None = None) -> Answer:
        """The request's type names the method."""
        metadata: list[tuple[str, str | bytes]] = [self._authorization]
        if trace := tracing.current.get():
            metadata += [(REQUEST_ID, trace.request_id), (ACTION, (trace.action or "").encode())]
        # A call that may bring files has the time for one, even if it fetches that one itself.
        files = 0 if uploads is None else max(len(uploads), 1)
        try:
            response = self._calls[request.DESCRIPTOR.name](
                request if uploads is None else with_files(request, uploads),
                timeout=_DEADLINE_SECONDS + self._seconds_a_file * files,
                metadata=metadata,
            )
        except grpc.RpcError as error:
            raise self._explained(error) from None
        return answer.model_validate_json(getattr(response, response.DESCRIPTOR.fields[0].name))

    def close(self) -> None:
        self._channel.close()

    def _bound(self, method: MethodDescriptor) -> Any:
        bind = self._channel.stream_unary if method.client_streaming else self._channel.unary_unary
        path = f"/{method.containing_service.full_name}/{method.name}"
        return bind(
            path,
            GetMessageClass(method.input_type).SerializeToString,
            GetMessageClass(method.output_type).FromString,
        )

    def _explained(self, error: Any) -> DeepTagError:
        trailers = dict(error.trailing_metadata() or ())
        if error.code() == grpc.StatusCode.UNAUTHENTICATED:
            # Not the caller's key: passing on a 401 would tell them so.
            return Unavailable(f"the {self._name} service refuses this process's DEEPTAG_SERVICE_TOKEN")
        if ERROR_KIND in trailers:
            return error_of_kind(trailers[ERROR_KIND], trailers[ERROR_DETAIL].decode())
        if error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED:
            return Overloaded(f"the {self._name} service is busy")
        return Unavailable(f"the {self._name} service does not answer ({error.code().name})")

"""Connections that go only where the address rule permits, and that end on time."""

import ssl
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any

import httpcore

from deeptag.ingestion.remote.addresses import AddressRule, FetchFailed

PULSE_SECONDS = 0.25
_CONNECT_SECONDS = 10
_SILENT_SECONDS = 60


class Clock(threading.local):
    """The time left to this thread's request. A timeout on each read would let a slow drip go on for ever."""

    def __init__(self, seconds: float, pulse: Callable[[], object]) -> None:
        self._seconds = seconds
        self._pulse = pulse
        self.restart()

    def restart(self) -> None:
        self._deadline = time.monotonic() + self._seconds

    def left(self, at_most: float) -> float:
        self._pulse()
        if (left := self._deadline - time.monotonic()) <= 0:
            raise FetchFailed(f"it took longer than the limit of {self._seconds:g} seconds")
        return min(left, at_most)


class GuardedNetwork(httpcore.NetworkBackend):
    """Below HTTP, so that no redirect or spelling of a host can get past it."""

    def __init__(self, rule: AddressRule, clock: Clock) -> None:
        self._rule = rule
        self._clock = clock

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore.NetworkStream:
        failure: Exception = httpcore.ConnectError("it has no address")
        for address in self._rule.addresses(host, port):
            try:
                stream = httpcore.SyncBackend().connect_tcp(address, port, self._clock.left(_CONNECT_SECONDS))
                return _TimedStream(stream, self._clock)
            except (httpcore.ConnectError, httpcore.ConnectTimeout) as error:
                failure = error
        raise failure


class _TimedStream(httpcore.NetworkStream):
    def __init__(self, stream: httpcore.NetworkStream, clock: Clock) -> None:
        self._stream = stream
        self._clock = clock

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        given_up_at = time.monotonic() + _SILENT_SECONDS
        while True:
            try:
                return self._stream.read(max_bytes, self._clock.left(PULSE_SECONDS))
            except httpcore.ReadTimeout:
                if time.monotonic() > given_up_at:
                    raise

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._stream.write(buffer, self._clock.left(_SILENT_SECONDS))

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.NetworkStream:
        secured = self._stream.start_tls(ssl_context, server_hostname, self._clock.left(_CONNECT_SECONDS))
        return _TimedStream(secured, self._clock)

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)

    def close(self) -> None:
        self._stream.close()

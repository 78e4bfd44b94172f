"""Every request that the server makes to a URL which a caller gave it."""

import io
import ssl
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from http.client import responses
from importlib import metadata
from pathlib import Path
from typing import BinaryIO, Self, TypeVar

import httpcore
import httpx
from pydantic import ByteSize

from deeptag.core import limits
from deeptag.core.settings import Settings
from deeptag.core.urls import web_url
from deeptag.ingestion.remote.addresses import AddressRule, FetchFailed, Resolver, system_resolver
from deeptag.ingestion.remote.patience import Patience, TryLater, retry_after
from deeptag.ingestion.remote.sockets import Clock, GuardedNetwork

Result = TypeVar("Result")

_REDIRECTS = 10
_MOVED = (301, 302, 303, 307, 308)
_BUSY = (408, 429, 502, 503, 504)
_TOO_MANY_REQUESTS_SECONDS = 5
_PIECE_BYTES = 2**20
_JSON = "application/ld+json, application/json;q=0.9, */*;q=0.1"
# Without a preference, some servers answer a request for a picture with a page about it.
_PICTURE = "image/*, */*;q=0.1"


class Refused(FetchFailed):
    """The server answered, and asking again would change nothing."""

    def __init__(self, reason: str, status: int | None = None) -> None:
        super().__init__(reason)
        self.status = status


class Fetcher:
    """Threads may share one. It uses no proxy, which would resolve names out of the address rule's sight."""

    def __init__(
        self,
        settings: Settings,
        pulse: Callable[[], object] = lambda: None,
        *,
        seconds: float | None = None,
        resolve: Resolver = system_resolver,
    ) -> None:
        """`pulse` is called often during a request or a pause, and may raise to end it."""
        self._clock = Clock(seconds or settings.fetch_timeout, pulse)
        network = GuardedNetwork(AddressRule(settings.fetch_allowed_hosts, resolve), self._clock)
        self._pool = httpcore.ConnectionPool(
            _certificates(), max_connections=None, max_keepalive_connections=8, network_backend=network
        )
        self._patience = Patience(pulse)
        self._file_bytes = settings.max_upload_bytes
        contact = f" ({settings.contact})" if settings.contact else ""
        self._agent = f"DeepTag/{metadata.version('deeptag')}{contact} httpcore/{httpcore.__version__}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._pool.close()

    def save(self, url: str, path: Path) -> None:
        def attempt() -> None:
            with path.open("wb") as file:
                self._get(url, _PICTURE, file, self._file_bytes)

        self._patience.trying(_parsed(url).netloc.decode(), attempt)

    def document(self, url: str, read: Callable[[bytes, httpx.Headers], Result]) -> Result:
        """`read` may raise `TryLater`, for an API that says in the body that it is busy."""

        def attempt() -> Result:
            body = io.BytesIO()
            headers = self._get(url, _JSON, body, limits.JSON_BODY_BYTES)
            return read(body.getvalue(), headers)

        return self._patience.trying(_parsed(url).netloc.decode(), attempt)

    def post(self, url: str, body: bytes, headers: Mapping[str, str]) -> None:
        """Once, and to that URL alone. The answer's body is never read."""
        self._clock.restart()
        with self._response("POST", _parsed(url), headers, body) as response:
            _require_success(response.status, httpx.Headers(response.headers))

    def _get(self, url: str, accept: str, target: BinaryIO, limit: int) -> httpx.Headers:
        self._clock.restart()
        location = _parsed(url)
        for _ in range(_REDIRECTS + 1):
            with self._response("GET", location, {"Accept": accept, "Accept-Encoding": "gzip"}) as response:
                headers = httpx.Headers(response.headers)
                if response.status in _MOVED and "location" in headers:
                    location = _parsed(headers["location"], base=location)
                    continue
                _require_success(response.status, headers)
                _check_size(int(headers.get("content-length", 0)), limit)
                for piece in _unpacked(_bounded(response.iter_stream(), limit), headers):
                    _check_size(target.tell() + len(piece), limit)
                    target.write(piece)
                return headers
        raise FetchFailed(f"it redirects more than {_REDIRECTS} times")

    @contextmanager
    def _response(
        self, method: str, url: httpx.URL, headers: Mapping[str, str], body: bytes | None = None
    ) -> Iterator[httpcore.Response]:
        target = httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path)
        sent = httpx.Headers({"Host": url.netloc.decode(), "User-Agent": self._agent, **headers}, "utf-8")
        try:
            with self._pool.stream(method, target, headers=sent.raw, content=body) as response:
                yield response
        except (httpcore.NetworkError, httpcore.TimeoutException) as error:
            lasting = any(isinstance(cause, ssl.SSLCertVerificationError) for cause in error.args)
            raise (FetchFailed if lasting else TryLater)(f"no answer from {url.host}: {error}") from None
        except httpcore.ProtocolError:
            # Its message could quote whatever answers at that port.
            raise TryLater(f"the answer from {url.host} broke off, or is not HTTP") from None


def check_destination(settings: Settings, url: str) -> None:
    """To refuse a URL when it is stored. It opens no connection, and every later one is checked again."""
    parsed = _parsed(url)
    port = parsed.port or (443 if parsed.scheme == "https" else 80)
    AddressRule(settings.fetch_allowed_hosts).addresses(parsed.raw_host.decode(), port)


@cache
def _certificates() -> ssl.SSLContext:
    """The system's authorities, among which a museum's own may be, and certifi's."""
    return httpcore.default_ssl_context()


def _parsed(url: str, base: httpx.URL | None = None) -> httpx.URL:
    try:
        return httpx.URL(web_url(str(base.join(url)) if base else url))
    except (ValueError, httpx.InvalidURL) as error:
        raise FetchFailed(f"its redirect is refused: {error}" if base else str(error)) from None


def _require_success(status: int, headers: httpx.Headers) -> None:
    reason = f"the server answered {status} {responses.get(status, '')}".strip()
    if status in _BUSY:
        seconds = retry_after(headers.get("retry-after"))
        raise TryLater(reason, _TOO_MANY_REQUESTS_SECONDS if seconds is None and status == 429 else seconds)
    if not 200 <= status < 300:
        raise Refused(reason, status)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise FetchFailed(f"it is larger than the limit of {ByteSize(limit).human_readable(separator=' ')}")


def _bounded(pieces: Iterable[bytes], limit: int) -> Iterator[bytes]:
    received = 0
    for piece in pieces:
        _check_size(received := received + len(piece), limit)
        yield piece


def _unpacked(pieces: Iterable[bytes], headers: httpx.Headers) -> Iterator[bytes]:
    """A piece at a time, since a small answer can unpack to any size."""
    if headers.get("content-encoding", "").lower() not in ("gzip", "x-gzip"):
        yield from pieces
        return
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 16)
    try:
        for piece in pieces:
            while piece and not unpacker.eof:
                yield unpacker.decompress(piece, _PIECE_BYTES)
                piece = unpacker.unconsumed_tail
        yield unpacker.flush()
    except zlib.error:
        raise FetchFailed("its compression is damaged") from None

"""HTTP in, records and DeepTag's own errors out."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from deeptag.client.files import replacing
from deeptag.core import limits
from deeptag.core.errors import (
    PROBLEM_TYPE_PREFIX,
    DeepTagError,
    InvalidInput,
    Unavailable,
    UnreadableImage,
    error_of_kind,
)
from deeptag.core.fields import Page
from deeptag.core.sources import printable

Answer = TypeVar("Answer", bound=BaseModel)
FilePath = str | Path

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def route(*parts: str | int) -> str:
    """Each part stays one segment, whatever it holds."""
    return "/v1/" + "/".join(
        quote(str(part), safe="", errors="replace").replace(".", "%2E") for part in parts
    )


class Repeated(tuple[int, ...]):
    """A query parameter that is sent once for each value."""


class Connection:
    def __init__(self, url: str, key: str, timeout: float | None) -> None:
        try:
            base = httpx.URL(url)
        except httpx.InvalidURL as error:
            raise InvalidInput(f"{url} is not a URL: {error}") from None
        if base.scheme not in ("http", "https") or not base.host:
            raise InvalidInput(f"'{url}' is not a server's URL: give http:// or https://, and then its host")
        self._base = str(base.copy_with(query=None, fragment=None)).rstrip("/")
        self._http = httpx.Client(
            headers={b"Authorization": f"Bearer {key.strip()}".encode()},
            timeout=httpx.Timeout(timeout, connect=10),
            # A proxy from the environment must not be handed a key that is meant for this machine.
            trust_env=base.host not in _LOOPBACK,
            # Plain HTTP has no use for the certificate store, which is slow to load.
            verify=base.scheme != "http",
        )

    def close(self) -> None:
        self._http.close()

    def call(self, answer: type[Answer], method: str, path: str, body: Any = None, **query: Any) -> Answer:
        return self._parsed(answer, self.send(method, path, body, **query))

    def send(self, method: str, path: str, body: Any = None, **query: Any) -> bytes:
        """A dict's nulls are left out of the body; bytes go as they are."""
        body = _given(body) if isinstance(body, dict) else body
        content = body if body is None or isinstance(body, bytes) else to_json(body)
        headers = {"Content-Type": "application/json"}
        with self._response(method, path, content=content, headers=headers, params=_texts(query)) as response:
            return response.read()

    def send_files(
        self, answer: type[Answer], path: str, field: str, files: Sequence[FilePath], /, **form: Any
    ) -> Answer:
        with ExitStack() as stack:
            parts = []
            for file in map(Path, files):
                try:
                    opened = stack.enter_context(file.open("rb"))
                except OSError as error:
                    raise UnreadableImage(
                        f"{printable(file.name)}: the file cannot be read: {error.strerror}"
                    ) from None
                parts.append((field, (printable(file.name), opened, "application/octet-stream")))
            response = stack.enter_context(self._response("POST", path, files=parts, data=_texts(form)))
            return self._parsed(answer, response.read())

    def put_file(self, path: str, file: FilePath) -> bytes:
        with Path(file).open("rb") as body, self._response("PUT", path, content=body) as response:
            return response.read()

    def pages(self, item: type[Answer], path: str, **query: Any) -> Iterator[Answer]:
        cursor = None
        while True:
            page = self.call(Page[item], "GET", path, cursor=cursor, limit=limits.PAGE_SIZE, **query)  # type: ignore[valid-type]
            yield from page.items
            if (cursor := page.next_cursor) is None:
                return

    def download(self, path: str, target: FilePath, **query: Any) -> None:
        with self._response("GET", path, params=_texts(query)) as response, replacing(target) as file:
            file.writelines(response.iter_bytes())

    @contextmanager
    def _response(
        self, method: str, path: str, params: Any = None, **request: Any
    ) -> Iterator[httpx.Response]:
        try:
            # Given a relative path or empty parameters, httpx would parse the address three times.
            with self._http.stream(method, self._base + path, params=params or None, **request) as response:
                if not response.is_success:
                    raise _error_in(response)
                yield response
        except httpx.RequestError as error:
            raise Unavailable(f"no answer from {self._base}: {error}") from error

    def _parsed(self, answer: type[Answer], content: bytes) -> Answer:
        try:
            return answer.model_validate_json(content)
        except ValidationError as error:
            raise DeepTagError(f"{self._base} did not answer as a DeepTag gateway does") from error


def _error_in(response: httpx.Response) -> DeepTagError:
    response.read()
    if not response.headers.get("content-type", "").startswith("application/problem+json"):
        return DeepTagError(f"{response.url} answered {response.status_code} {response.reason_phrase}")
    problem = response.json()
    return error_of_kind(problem["type"].removeprefix(PROBLEM_TYPE_PREFIX), problem["detail"])


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _texts(fields: dict[str, Any]) -> dict[str, Any]:
    """Query and form fields are text; whatever is not, travels as JSON."""
    return {
        name: value if isinstance(value, str | Repeated) else to_json(value).decode()
        for name, value in _given(fields).items()
    }

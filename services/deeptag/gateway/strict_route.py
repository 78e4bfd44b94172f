"""Routes that refuse a body past its limit, and input that they would otherwise drop without a word."""

import codecs
from collections import Counter
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping
from typing import Any, get_args, get_origin

from fastapi import Request, Response, params
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute
from pydantic import ByteSize
from pydantic_core import from_json
from starlette.datastructures import FormData
from starlette.types import Message

from deeptag.core import limits
from deeptag.core.errors import InvalidInput, TooLarge
from deeptag.core.fields import Request as RequestRecord

_FORM_OVERHEAD_BYTES = 2**20

Fields = Mapping[str, bool]
"""Each field's name, and whether it may be repeated."""


class StrictRoute(APIRoute):
    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        # FastAPI warns about a body whose model is not built yet, and records are built on first use.
        for annotation in endpoint.__annotations__.values():
            for kind in (annotation, *get_args(annotation)):
                if isinstance(kind, type) and issubclass(kind, RequestRecord):
                    kind.model_config["defer_build"] = False
                    kind.model_rebuild()
        super().__init__(path, endpoint, **options)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        if self.openapi_extra and "requestBody" in self.openapi_extra:
            return handle  # It streams its own body.
        takes_form = self.body_field is not None and isinstance(self.body_field.field_info, params.Form)
        fields = _described(
            [*_query_fields(self.dependant), *(self.dependant.body_params if takes_form else ())]
        )

        async def handle_strictly(request: Request) -> Response:
            upload_limit = request.app.state.backend.settings.max_upload_bytes
            limited = _LimitedRequest(request, fields, upload_limit if takes_form else limits.JSON_BODY_BYTES)
            # A leading underscore marks what is added to get past a cache.
            _check_names(
                (name for name, _ in request.query_params.multi_items() if not name.startswith("_")), fields
            )
            return await handle(limited)

        return handle_strictly


class _LimitedRequest(Request):
    """Refuses a body by its declared length, and counts it as it arrives in case none is declared."""

    def __init__(self, request: Request, fields: Fields, limit: int) -> None:
        super().__init__(request.scope, self._counted)
        self._arriving = request.receive
        self._fields = fields
        self._limit = limit
        self._received = 0
        self._check_size(int(request.headers.get("content-length", 0)))

    async def json(self) -> Any:
        """The standard library takes ten times as long over a vector."""
        try:
            return from_json((await self.body()).removeprefix(codecs.BOM_UTF8))
        except ValueError as error:
            raise InvalidInput(f"the body is not JSON: {error}") from None

    async def form(self, **options: Any) -> FormData:  # type: ignore[override]
        """A form's field may also come in the query, and one `file` will do for `files`."""
        sent = await super().form(max_files=limits.FILES_PER_REQUEST, max_part_size=limits.JSON_BODY_BYTES)
        items = [
            ("files" if name == "file" and name not in self._fields else name, value)
            for name, value in sent.multi_items()
        ]
        _check_names((name for name, _ in items), self._fields)
        return FormData([*items, *(item for item in self.query_params.multi_items() if item[0] not in sent)])

    async def _counted(self) -> Message:
        message = await self._arriving()
        self._received += len(message.get("body", b""))
        self._check_size(self._received)
        return message

    def _check_size(self, size: int) -> None:
        if size > self._limit + _FORM_OVERHEAD_BYTES:
            raise TooLarge(
                f"the request is larger than the limit of {ByteSize(self._limit).human_readable(separator=' ')}"
            )


def _check_names(names: Iterable[str], fields: Fields) -> None:
    for name, count in Counter(names).items():
        if name not in fields:
            raise InvalidInput(
                f"{name[:100]}: no such parameter; this route takes {', '.join(fields) or 'none'}"
            )
        if count > 1 and not fields[name]:
            raise InvalidInput(f"{name}: it was sent {count} times, and this route takes one")


def _query_fields(dependant: Dependant) -> Iterator[Any]:
    yield from dependant.query_params
    for inner in dependant.dependencies:
        yield from _query_fields(inner)


def _described(fields: Iterable[Any]) -> Fields:
    return {field.alias: get_origin(field.field_info.annotation) in (list, tuple) for field in fields}

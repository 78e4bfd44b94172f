"""Callers and files, to and from their messages."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from deeptag.core.errors import Unavailable
from deeptag.core.ingestion import Upload
from deeptag.core.scope import Scope
from deeptag.rpc.v1.common_pb2 import Caller, FilePart

Request = TypeVar("Request")

REQUEST_ID, ACTION, ERROR_KIND, ERROR_DETAIL = (
    "x-request-id",
    "x-action-bin",
    "x-error-kind",
    "x-error-detail-bin",
)
# A page of hits may carry a great deal of metadata.
MESSAGE_LIMITS = [("grpc.max_receive_message_length", 512 * 2**20), ("grpc.max_metadata_size", 2**16)]

_PART_BYTES = 2**20


def json_of(record: BaseModel) -> bytes:
    return record.model_dump_json().encode()


def caller_of(scope: Scope) -> Caller:
    return Caller(
        holder=scope.holder,
        role=scope.role,
        collections=scope.collections,
        sees_restricted=scope.sees_restricted,
    )


def scope_of(caller: Caller) -> Scope:
    collections = frozenset(caller.collections) or None
    return Scope(
        holder=caller.holder,
        role=caller.role,
        collections=collections,
        sees_restricted=caller.sees_restricted,
    )


def with_files(head: Request, uploads: Sequence[Upload]) -> Iterator[Request]:
    kind: Any = type(head)
    yield head
    for upload in uploads:
        with upload.path.open("rb") as file:
            yield kind(part=FilePart(filename=upload.filename, data=file.read(_PART_BYTES)))
            while data := file.read(_PART_BYTES):
                yield kind(part=FilePart(data=data))
    # The end is marked, so that a stream which was cut short cannot pass for a shorter file.
    yield kind()


@contextmanager
def received(requests: Iterator[Request], scratch: Path) -> Iterator[tuple[Request, list[Upload]]]:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        yield next(requests), _files(requests, Path(folder))


def _files(requests: Iterable[Any], folder: Path) -> list[Upload]:
    uploads: list[Upload] = []
    for request in requests:
        if not request.HasField("part"):
            return uploads
        if request.part.HasField("filename"):
            uploads.append(Upload(request.part.filename, folder / str(len(uploads))))
        with uploads[-1].path.open("ab") as file:
            file.write(request.part.data)
    raise Unavailable("the upload was cut short")

"""Multipart forms: their files, and the fields that hold JSON."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from fastapi import UploadFile
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from deeptag.core import limits
from deeptag.core.errors import InvalidInput
from deeptag.core.fields import explained
from deeptag.core.ingestion import Upload
from deeptag.core.places import Places
from deeptag.core.sources import base_name

Parsed = TypeVar("Parsed", bound=BaseModel)

_places = Places(limits.UPLOADS_AT_ONCE, "too many uploads are being worked on at once")


@contextmanager
def received(files: Sequence[UploadFile], scratch: Path) -> Iterator[list[Upload]]:
    """Workers need a path, and the form parser's files have none."""
    with _places.taken(), tempfile.TemporaryDirectory(dir=scratch) as folder:
        uploads = [
            Upload(base_name(file.filename or ""), Path(folder, str(place)))
            for place, file in enumerate(files)
        ]
        for upload, file in zip(uploads, files, strict=True):
            with upload.path.open("wb") as copy:
                shutil.copyfileobj(file.file, copy, 2**20)
        yield uploads


def json_field(name: str, text: str | None) -> Any:
    try:
        return from_json(text) if text else None
    except ValueError as error:
        raise InvalidInput(f"{name}: it is not JSON ({error})") from None


def list_field(values: Sequence[str]) -> list[Any]:
    """Repeat the field, or send one JSON array. `[untitled]` is no JSON, and so stays one value."""
    items: list[Any] = []
    for value in values:
        try:
            parsed = from_json(value)
        except ValueError:
            parsed = None
        items += parsed if isinstance(parsed, list) else [value] if value else []
    return items


def validated(model: type[Parsed], document: Any = None, /, **fields: Any) -> Parsed:
    """Fields that were left empty take their defaults."""
    given = {name: value for name, value in fields.items() if value is not None}
    try:
        return model.model_validate(given if document is None else document)
    except ValidationError as error:
        raise InvalidInput(explained(error.errors())) from None

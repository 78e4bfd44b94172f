"""Free-form JSON on an image, and the flat form in which filters compare it."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AfterValidator

from deeptag.core import limits
from deeptag.core.fields import composed

Scalar = bool | int | float | str

_INDEXED_LENGTH = 128
_DECIMAL = re.compile(r"[-+]?\d{1,100}(\.\d+)?", re.ASCII)


def flatten(value: Any, key: str = "", depth: int = 0) -> Iterator[tuple[str, Scalar]]:
    """Each scalar with its dotted key; a list's items share the list's key."""
    if depth > limits.METADATA_DEPTH:
        raise ValueError(f"metadata is nested more than {limits.METADATA_DEPTH} levels deep")
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from flatten(inner, f"{key}.{name}" if key else name, depth + 1)
    elif isinstance(value, list):
        for inner in value:
            yield from flatten(inner, key, depth + 1)
    elif value is not None:
        yield composed(key), value


def as_text(value: Scalar) -> str:
    """1900, 1900.0 and "1900" are one value, since spreadsheets and forms do not keep them apart."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = composed(value) if isinstance(value, str) else json.dumps(value)
    # An index holds only so much; a long text keeps its start, for ranges, and a digest, for equality.
    return (
        text
        if len(text) <= _INDEXED_LENGTH
        else text[:_INDEXED_LENGTH] + hashlib.sha256(text.encode()).hexdigest()
    )


def as_number(value: Scalar) -> float | None:
    if isinstance(value, float):
        return value
    text = as_text(value).strip()
    return float(text) if _DECIMAL.fullmatch(text) else None


def check_metadata(metadata: dict[str, Any]) -> dict[str, Any]:
    for key, value in flatten(metadata):
        if len(key) > limits.TEXT_LENGTH:
            raise ValueError(f"a metadata key is longer than {limits.TEXT_LENGTH} characters")
        if "\x00" in f"{key}{value}":
            raise ValueError("metadata cannot hold the NUL character")
    if len(json.dumps(metadata, allow_nan=False, ensure_ascii=False).encode()) > limits.METADATA_BYTES:
        raise ValueError(f"metadata is larger than {limits.METADATA_BYTES // 1024} KiB")
    return metadata


Metadata = Annotated[dict[str, Any], AfterValidator(check_metadata)]

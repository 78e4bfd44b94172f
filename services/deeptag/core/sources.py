"""How a file on disk is named, and recognised as unchanged, in the catalogue."""

import os
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

from deeptag.core import limits
from deeptag.core.fields import composed

FILE_SCHEME = "file://"
BUCKET_SCHEME = "s3://"
UPLOAD_SCHEME = "upload:"
DATA_MARKER = "deeptag.lock"
DATA_FOLDERS = ("blobs", "scratch")
"""Beside the marker these are DeepTag's own, and an import must not take their previews for photos."""


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}"


def path_from(location: str) -> Path:
    """Undo `Path.as_uri`, the one spelling that carries a name which is not UTF-8 through JSON and SQL."""
    if not location.startswith(FILE_SCHEME):
        return Path(location)
    return Path(os.fsdecode(unquote_to_bytes(location.removeprefix(FILE_SCHEME))))


def folders_of(source: str | None) -> list[str]:
    """Those in the path of an imported or uploaded file, outermost first."""
    scheme, _, path = (source or "").partition(":")
    if scheme not in ("file", "s3", "upload"):
        return []
    return [printable(part if scheme == "s3" else unquote(part)) for part in path.split("/")[:-1] if part]


def bucket_and_key(uri: str) -> tuple[str, str]:
    bucket, _, key = uri.removeprefix(BUCKET_SCHEME).partition("/")
    return bucket, key


def printable(name: str | Path) -> str:
    return composed(os.fsencode(name).decode(errors="replace")).replace("\x00", "\ufffd")


def base_name(name: str) -> str:
    """Browsers and spreadsheets send whole paths, with either slash."""
    return printable(name.replace("\\", "/").rpartition("/")[2])[-limits.TEXT_LENGTH :] or "unnamed"

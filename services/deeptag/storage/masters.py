"""Finding a picture's bytes: in the blob store, or on the drive where an import left them."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from deeptag.core.errors import NotFound, UnreadableImage
from deeptag.core.sources import BUCKET_SCHEME, FILE_SCHEME, path_from, stamp_of
from deeptag.storage.blobs import BlobStore, file_digest
from deeptag.storage.images import StoredPicture


@contextmanager
def original_file(blobs: BlobStore, picture: StoredPicture) -> Iterator[Path | None]:
    """None if the master is out of reach or no longer holds the bytes that were imported."""
    if picture.sha256 and picture.original_stored:
        with blobs.local_file("originals", picture.sha256) as path:
            yield path
    elif picture.source and picture.source.startswith(BUCKET_SCHEME):
        with ExitStack() as held:
            copy = None
            with suppress(UnreadableImage):
                copy = held.enter_context(blobs.object_file(picture.source, None))
            yield copy if copy and file_digest(copy) == picture.sha256 else None
    else:
        yield _master_in_place(picture)


@contextmanager
def best_file(
    blobs: BlobStore, picture: StoredPicture, *, prefer_original: bool = True
) -> Iterator[tuple[Path, bool]]:
    """The original and True, or else the preview and False."""
    with original_file(blobs, picture) if prefer_original else nullcontext() as original:
        if original:
            yield original, True
        else:
            with blobs.local_file("previews", preview_of(picture)) as preview:
                yield preview, False


def preview_of(picture: StoredPicture) -> str:
    if picture.preview is None:
        raise NotFound(f"{picture.filename} was loaded as a vector and has no picture")
    return picture.preview


def _master_in_place(picture: StoredPicture) -> Path | None:
    if not (picture.source or "").startswith(FILE_SCHEME):
        return None
    path = path_from(picture.source or "")
    try:
        untouched = picture.version == picture.latest_version and stamp_of(path.stat()) == picture.stamp
        # A link could lead to any file of the same size and time, so there only the bytes count.
        untouched = untouched and Path(os.path.realpath(path)) == path
        return path if untouched or (path.is_file() and file_digest(path) == picture.sha256) else None
    except OSError:
        return None

"""Masters as large JPEGs, decoded on request in a worker process."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from deeptag.core.errors import DeepTagError, Overloaded
from deeptag.core.places import Places
from deeptag.core.settings import Settings
from deeptag.jobs.workers import WorkerPool
from deeptag.storage import masters
from deeptag.storage.blobs import BlobStore
from deeptag.storage.images import StoredPicture
from deeptag.storage.memory import Memory

LARGEST_SIDE = 4096
IN_A_QUEUE = 6
_KEPT_BYTES = 96 * 2**20
_DECODE_SECONDS = 120

log = logging.getLogger(__name__)


class Rendition(NamedTuple):
    name: str
    """A preview that stands in has another, so that a browser does not keep it once the master is back."""
    jpeg: bytes


def name_of(picture: StoredPicture, side: int) -> str:
    masters.preview_of(picture)
    return f"{picture.content}-{side}"


class _Queue:
    """One at a time, with few waiting, since each holds one of the API's threads."""

    def __init__(self) -> None:
        self._places = Places(IN_A_QUEUE, "too many masters are being decoded at once")
        self._first = threading.Lock()

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self._places.taken(), self._first:
            yield


class Renditions:
    def __init__(self, settings: Settings, blobs: BlobStore, pool: WorkerPool) -> None:
        self._settings, self._blobs, self._pool = settings, blobs, pool
        # Apart, so that the visitors of a public link cannot crowd out the curators.
        self._with_keys, self._public = _Queue(), _Queue()
        self._kept = Memory[bytes](_KEPT_BYTES)

    def of(self, picture: StoredPicture, side: int) -> Rendition:
        return self._made(picture, side, self._with_keys)

    def for_anyone(self, picture: StoredPicture, side: int) -> Rendition:
        """A IIIF viewer does not ask twice, so in a crowd it gets the preview."""
        try:
            return self._made(picture, side, self._public)
        except Overloaded:
            return self._preview(picture, side)

    def _made(self, picture: StoredPicture, side: int, queue: _Queue) -> Rendition:
        from deeptag.imaging.renditions import longer_side

        name = name_of(picture, side)
        if jpeg := self._kept.get(name):
            return Rendition(name, jpeg)
        preview = self._preview(picture, side)
        if longer_side(preview.jpeg) >= min(side, max(picture.width or 0, picture.height or 0)):
            return Rendition(name, preview.jpeg)
        with queue.turn():
            # Whoever was ahead may have asked for the same.
            if jpeg := self._kept.get(name) or self._decoded(picture, side):
                self._kept.put(name, jpeg, len(jpeg))
        return Rendition(name, jpeg) if jpeg else preview

    def _preview(self, picture: StoredPicture, side: int) -> Rendition:
        from deeptag.imaging.previews import thumbnail

        digest = masters.preview_of(picture)
        return Rendition(f"{digest}-{side}", thumbnail(self._blobs.get("previews", digest), side))

    def _decoded(self, picture: StoredPicture, side: int) -> bytes | None:
        from deeptag.imaging.renditions import render

        limit, seconds = self._settings.max_pixels, min(self._settings.decode_timeout, _DECODE_SECONDS)
        try:
            with masters.original_file(self._blobs, picture) as path:
                if path is None:
                    return None
                return self._pool.submit(render, path, side, limit, timeout=seconds).result()
        except DeepTagError as error:
            log.warning("image %d is shown by its preview: %s", picture.image_id, error)
            return None

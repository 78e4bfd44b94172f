"""Embedding the picture that a search starts from."""

import math

from deeptag.core.box import Box
from deeptag.core.errors import InvalidInput
from deeptag.core.ingestion import Upload
from deeptag.imaging.previews import read_preview
from deeptag.jobs.embedding import FileEmbedder, naming
from deeptag.jobs.embedding_tasks import EmbeddedFile
from deeptag.storage import masters, spaces
from deeptag.storage.blobs import BlobStore
from deeptag.storage.catalogue import View
from deeptag.storage.images import StoredPicture
from deeptag.storage.spaces import Space


class QueryPictures:
    def __init__(self, blobs: BlobStore, embedder: FileEmbedder) -> None:
        self._blobs = blobs
        self._embedder = embedder

    def of_upload(self, view: View, space: Space, upload: Upload, box: Box | None = None) -> EmbeddedFile:
        self._check_revision(view, space)
        return self._embedder.embed_upload(upload, [space.model], view.precision, box)

    def of_stored(self, view: View, space: Space, picture: StoredPicture, box: Box) -> EmbeddedFile:
        """From the master, or from the preview while the master is out of reach."""
        self._check_revision(view, space)
        with naming(picture.filename), masters.best_file(self._blobs, picture) as (path, is_original):
            if not is_original:
                height, width, _ = read_preview(path.read_bytes()).shape
                box = _on_preview(box, picture, width, height)
            return self._embedder.start(path, [space.model], view.precision, box=box).embedded()

    def _check_revision(self, view: View, space: Space) -> None:
        installed = self._embedder.prepare(space.model, view.precision)
        if installed.revision != space.revision:
            raise spaces.revision_conflict(view.name, installed)


def _on_preview(box: Box, picture: StoredPicture, width: int, height: int) -> Box:
    assert picture.width and picture.height
    right, bottom = box.x + box.width, box.y + box.height
    if not (0 <= box.x < right <= picture.width and 0 <= box.y < bottom <= picture.height):
        raise InvalidInput(
            f"the box is empty or not inside the image of {picture.width} x {picture.height} pixels"
        )
    x, y = box.x * width // picture.width, box.y * height // picture.height
    return Box(
        x, y, math.ceil(right * width / picture.width) - x, math.ceil(bottom * height / picture.height) - y
    )

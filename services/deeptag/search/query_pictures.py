"""Embedding the picture or the phrase that a search starts from."""

import math
from collections.abc import Sequence

from deeptag.backbones.embedder import ModelInfo
from deeptag.backbones.registry import Network
from deeptag.core.arrays import Vectors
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
        return self._embedder.embed_upload(upload, [self._network(view, space)], view.precision, box)

    def of_stored(self, view: View, space: Space, picture: StoredPicture, box: Box) -> EmbeddedFile:
        """From the master, or from the preview while the master is out of reach."""
        network = self._network(view, space)
        with naming(picture.filename), masters.best_file(self._blobs, picture) as (path, is_original):
            if not is_original:
                height, width, _ = read_preview(path.read_bytes()).shape
                box = _on_preview(box, picture, width, height)
            return self._embedder.start(path, [network], view.precision, box=box).embedded()

    def of_texts(self, collection: str, space: Space, texts: Sequence[str]) -> Vectors:
        installed = self._embedder.text_model(space.model).revision
        if installed != space.revision:
            raise spaces.revision_conflict(
                collection, ModelInfo(space.model, installed, "float32", space.dimension)
            )
        return self._embedder.embed_texts(space.model, texts)

    def _network(self, view: View, space: Space) -> Network:
        network = self._embedder.network(space.model, view)
        installed = self._embedder.prepare(network, view.precision)
        if installed.revision != space.revision:
            raise spaces.revision_conflict(view.name, installed)
        return network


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

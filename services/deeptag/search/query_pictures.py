"""Embedding the picture or the phrase that a search starts from."""

from collections.abc import Sequence
from contextlib import closing

from deeptag.backbones.embedder import ModelInfo
from deeptag.backbones.registry import Network
from deeptag.core.arrays import Vectors
from deeptag.core.box import Box
from deeptag.core.errors import naming
from deeptag.core.ingestion import Upload
from deeptag.jobs.embedding import FileEmbedder
from deeptag.jobs.embedding_tasks import EmbeddedFile
from deeptag.jobs.stored_boxes import start_stored
from deeptag.storage import spaces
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
        networks = [self._network(view, space)]
        with (
            naming(picture.filename),
            closing(
                start_stored(self._embedder, self._blobs, picture, box, networks, view.precision)
            ) as file,
        ):
            return file.embedded()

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

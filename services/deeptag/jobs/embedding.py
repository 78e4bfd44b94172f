"""The services' way to turn a file, a picture or a phrase into vectors, in a worker."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from deeptag.backbones.embedder import ModelInfo, TextInfo, info_of
from deeptag.backbones.registry import BACKBONES, Network, OwnModel, text_tower_of
from deeptag.core import metrics
from deeptag.core.arrays import Pixels, Vectors
from deeptag.core.box import Box
from deeptag.core.errors import FILE_FAULTS, TooLarge, UnreadableImage, naming
from deeptag.core.fields import Precision
from deeptag.core.ingestion import Upload
from deeptag.core.settings import Settings
from deeptag.jobs import embedding_tasks
from deeptag.jobs.embedding_tasks import Backbones, EmbeddedFile, EmbedderRecipe
from deeptag.jobs.workers import WorkerCrashed, WorkerDied, WorkerPool
from deeptag.storage import models
from deeptag.storage.blobs import BlobStore
from deeptag.storage.catalogue import Catalogue, View
from deeptag.storage.statements import batches

_REMEMBERED_PHRASES = 4096


def in_words(label: str) -> str:
    """Labels often come from folders, with names like `bell_tower` and `dome(inner)`."""
    return " ".join(re.sub(r"[_()\[\]]", " ", label).split())


def caption(label: str) -> str:
    """A label as the sentence that a text tower tells pictures apart by."""
    return f"a photo of a {in_words(label)}"


class FileEmbedder:
    def __init__(
        self,
        pool: WorkerPool,
        recipe: EmbedderRecipe,
        settings: Settings,
        catalogue: Catalogue,
        blobs: BlobStore,
    ) -> None:
        self.pool = pool
        self._recipe = recipe
        self._settings = settings
        self._catalogue = catalogue
        self._blobs = blobs
        self._prepared: dict[tuple[str, Precision], ModelInfo] = {}
        self._text_models: dict[str, TextInfo] = {}
        self._phrase = lru_cache(_REMEMBERED_PHRASES)(self._embed_phrase)

    def network(self, model: str | Network, view: View | None = None) -> Network:
        """Looked up each time, as a name may be deleted and used again. Give the view that you are inside."""
        if not isinstance(model, str):
            return model
        if model in BACKBONES:
            return BACKBONES[model]
        with nullcontext(view.connection) if view else self._catalogue.database.read() as connection:
            return models.network(connection, self._blobs, model)

    def prepare(self, model: str | Network, precision: Precision | None) -> ModelInfo:
        """It checks no rights: a name that a caller chose goes through `storage.models.require_usable`."""
        network = self.network(model)
        if isinstance(network, OwnModel):
            return info_of(network)
        key = (network.name, precision or self._settings.precision)
        if key not in self._prepared:
            self._prepared[key] = self.pool.submit(embedding_tasks.prepare, self._recipe, *key).result()
        return self._prepared[key]

    def embed_pixels(
        self, model: str | Network, precision: Precision | None, pictures: Sequence[Pixels]
    ) -> Vectors:
        """One or more pictures that are in memory, shared among the workers.

        Any size will do. For many variants of one picture, make them from `model_input(network, pixels)`.
        """
        backbones = self._backbones([model], precision)
        shares = batches(pictures, -(-len(pictures) // self.pool.size))
        started = [self.pool.submit(embedding_tasks.embed_pixels, backbones, share) for share in shares]
        return np.concatenate([share.result() for share in started])

    def text_model(self, model: str) -> TextInfo:
        """Its revision, logit scale and bias. `storage.spaces.text_space` finds a collection's."""
        text_tower_of(model)
        if model not in self._text_models:
            self._text_models[model] = self.pool.submit(
                embedding_tasks.prepare_text, self._recipe, model
            ).result()
        return self._text_models[model]

    def embed_texts(self, model: str, texts: Sequence[str]) -> Vectors:
        """A row for each phrase, not normalised. Give a label as `caption(label)`."""
        dimension, revision = text_tower_of(model)[0].dimension, self.text_model(model).revision
        # No more at once than there are workers, so that a search never queues behind a whole vocabulary.
        with ThreadPoolExecutor(self.pool.size) as callers:
            rows = list(callers.map(partial(self._phrase, model, revision), texts))
        return np.array(rows, np.float32).reshape(len(texts), dimension)

    def _embed_phrase(self, model: str, revision: str, text: str) -> Vectors:
        return self.pool.submit(embedding_tasks.embed_texts, self._recipe, model, revision, [text]).result()

    def _backbones(self, names: Sequence[str | Network], precision: Precision | None) -> Backbones:
        revisions = {
            network: self.prepare(network, precision).revision for network in map(self.network, names)
        }
        return Backbones(self._recipe, precision or self._settings.precision, revisions)

    def start(
        self,
        file: Path | AbstractContextManager[Path],
        names: Sequence[str | Network],
        precision: Precision | None,
        *,
        box: Box | None = None,
        unless_digest: str | None = None,
    ) -> "PendingFile":
        backbones = self._backbones(names, precision)

        def submit(path: Path) -> Future[EmbeddedFile | None]:
            arguments = (backbones, path, self._settings.max_pixels, box, unless_digest)
            return self.pool.submit(
                embedding_tasks.embed_file, *arguments, timeout=self._settings.decode_timeout
            )

        return PendingFile(nullcontext(file) if isinstance(file, Path) else file, submit)

    def check_size(self, upload: Upload) -> None:
        limit = self._settings.max_upload_bytes
        if upload.path.stat().st_size > limit:
            raise TooLarge(
                f"the file is larger than the upload limit of {limit.human_readable(separator=' ')}"
            )

    def embed_upload(
        self,
        upload: Upload,
        names: Sequence[str | Network],
        precision: Precision | None,
        box: Box | None = None,
    ) -> EmbeddedFile:
        with naming(upload.filename):
            self.check_size(upload)
            return self.start(upload.path, names, precision, box=box).embedded()


class PendingFile:
    """Holds its file, which may be a temporary copy, until it is closed."""

    def __init__(
        self, file: AbstractContextManager[Path], submit: Callable[[Path], Future[EmbeddedFile | None]]
    ) -> None:
        self._held = ExitStack()
        self._submit = submit
        try:
            self.path = self._held.enter_context(file)
            self._future = submit(self.path)
        except FILE_FAULTS as error:
            self._future = Future()
            self._future.set_exception(error)

    def close(self) -> None:
        self._future.cancel()
        self._held.close()

    cancel = close

    def result(self) -> EmbeddedFile | None:
        """None if the file had the digest that was given."""
        try:
            try:
                embedded = self._future.result()
            except WorkerCrashed:
                # Something else may have ended that worker; only a second crash blames the file.
                embedded = self._submit(self.path).result()
        except WorkerDied as error:
            raise UnreadableImage(f"decoding it failed: {error}") from None
        if embedded:
            metrics.EMBEDDING.observe(embedded.seconds)
        return embedded

    def embedded(self) -> EmbeddedFile:
        embedded = self.result()
        assert embedded is not None
        return embedded

"""The services' way to turn a file into vectors, in a worker."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path

from deeptag.backbones.embedder import ModelInfo
from deeptag.backbones.registry import backbone_named
from deeptag.core import metrics
from deeptag.core.box import Box
from deeptag.core.errors import Conflict, InvalidInput, TooLarge, UnreadableImage
from deeptag.core.fields import Precision
from deeptag.core.ingestion import Upload
from deeptag.core.settings import Settings
from deeptag.jobs import embedding_tasks
from deeptag.jobs.embedding_tasks import Backbones, EmbeddedFile, EmbedderRecipe
from deeptag.jobs.workers import WorkerCrashed, WorkerDied, WorkerPool
from deeptag.storage.blobs import BlobStore
from deeptag.storage.catalogue import Catalogue

FILE_FAULTS = (UnreadableImage, TooLarge, InvalidInput, Conflict)
"""Errors that concern one file, so that the others in its batch go on."""


@contextmanager
def naming(filename: str) -> Iterator[None]:
    try:
        yield
    except FILE_FAULTS as error:
        raise type(error)(f"{filename}: {error}") from None


class FileEmbedder:
    def __init__(
        self,
        pool: WorkerPool,
        recipe: EmbedderRecipe,
        settings: Settings,
        catalogue: Catalogue,
        blobs: BlobStore,
    ) -> None:
        self._catalogue = catalogue
        self._blobs = blobs
        self.pool = pool
        self._recipe = recipe
        self._settings = settings
        self._prepared: dict[tuple[str, Precision], ModelInfo] = {}

    def prepare(self, name: str, precision: Precision | None) -> ModelInfo:
        key = (backbone_named(name).name, precision or self._settings.precision)
        if key not in self._prepared:
            self._prepared[key] = self.pool.submit(embedding_tasks.prepare, self._recipe, *key).result()
        return self._prepared[key]

    def start(
        self,
        file: Path | AbstractContextManager[Path],
        names: Sequence[str],
        precision: Precision | None,
        *,
        box: Box | None = None,
        unless_digest: str | None = None,
    ) -> "PendingFile":
        revisions = {name: self.prepare(name, precision).revision for name in names}
        backbones = Backbones(self._recipe, precision or self._settings.precision, revisions)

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
        self, upload: Upload, names: Sequence[str], precision: Precision | None, box: Box | None = None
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

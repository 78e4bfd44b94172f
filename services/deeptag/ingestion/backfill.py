"""The job that embeds a collection's stored images with one more backbone, while search goes on."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

from deeptag.core.arrays import Vectors
from deeptag.core.errors import NotFound
from deeptag.core.fields import Record
from deeptag.core.ingestion import BackfillResult, Failure
from deeptag.jobs.embedding import FILE_FAULTS, FileEmbedder, PendingFile
from deeptag.jobs.running import RunningJob
from deeptag.storage import images, masters, spaces, tables, vectors
from deeptag.storage.blobs import BlobStore
from deeptag.storage.images import StoredPicture
from deeptag.storage.spaces import Space
from deeptag.storage.statements import batches

BACKFILL = "backfill"


class BackfillRequest(Record):
    model: str


class Backfiller:
    def __init__(self, blobs: BlobStore, embedder: FileEmbedder) -> None:
        self._blobs = blobs
        self._embedder = embedder

    def run(self, job: RunningJob, request: BackfillRequest) -> BackfillResult:
        with job.view() as view:
            precision = view.precision
        model = self._embedder.prepare(request.model, precision)
        with job.edit() as edit:
            space = spaces.ensure(edit, model, ready=False)
            job.total = job.done + images.count(edit, vectors.lacking(space.id))
        result = BackfillResult(model=model.name, embedded=0, failed=[])

        def start(picture: StoredPicture) -> _PendingPicture:
            return _PendingPicture(
                self._blobs, picture, lambda path: self._embedder.start(path, [model.name], precision)
            )

        for batch in batches(
            self._embedder.pool.in_order(_lacking(job, space), start), 4 * self._embedder.pool.size
        ):
            embedded: dict[StoredPicture, Vectors] = {}
            for picture, pending in batch:
                try:
                    embedded[picture] = pending.vector(model.name)
                except (*FILE_FAULTS, NotFound) as error:
                    result.failed.append(Failure(filename=picture.filename, reason=str(error)))
            with job.edit() as edit:
                result.embedded += vectors.fill(edit, space, embedded, model.precision)
            job.advance(len(batch))
        with job.edit() as edit:
            spaces.mark_ready(edit, space)
        return result


class _PendingPicture:
    """Holds a picture's file, which may be a temporary copy, until its vector is made."""

    def __init__(
        self, blobs: BlobStore, picture: StoredPicture, start: Callable[[Path], PendingFile]
    ) -> None:
        self._picture = picture
        self._held = ExitStack()
        self._pending = None
        if picture.preview:
            path, _ = self._held.enter_context(masters.best_file(blobs, picture))
            self._pending = start(path)

    def cancel(self) -> None:
        with self._held:
            if self._pending:
                self._pending.cancel()

    def vector(self, model: str) -> Vectors:
        with self._held:
            if self._pending is None:
                raise NotFound("it was loaded as a vector and has no picture to embed")
            return self._pending.embedded().vectors[model]


def _lacking(job: RunningJob, space: Space) -> Iterator[StoredPicture]:
    after = 0
    while True:
        with job.view() as view:
            page = images.current_pictures(
                view, vectors.lacking(space.id), tables.images.c.id > after, limit=1000
            )
        if not page:
            return
        yield from page
        after = page[-1].image_id

"""The job that embeds a collection's stored images with one more backbone, while search goes on."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from deeptag.core.arrays import Vectors
from deeptag.core.errors import FILE_FAULTS, UnreadableImage
from deeptag.core.fields import Record
from deeptag.core.ingestion import BackfillResult, Failure
from deeptag.jobs.embedding import FileEmbedder, PendingFile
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
        # The space serves every caller, so it is not ready until the restricted images are in it too.
        asking = job.scope
        job.see_everything()
        with job.edit() as edit:
            space = spaces.ensure(edit, model, ready=False)
            job.total = job.done + images.count(edit, vectors.lacking(space.id))
        result = BackfillResult(model=model.name, embedded=0, failed=[])
        failures: dict[int, Failure] = {}

        def start(picture: StoredPicture) -> PendingFile:
            return self._embedder.start(picture_file(self._blobs, picture), [model.name], precision)

        for batch in batches(
            self._embedder.pool.in_order(_lacking(job, space), start), 4 * self._embedder.pool.size
        ):
            embedded: dict[StoredPicture, Vectors] = {}
            for picture, pending in batch:
                try:
                    with closing(pending):
                        embedded[picture] = pending.embedded().vectors[model.name]
                except FILE_FAULTS as error:
                    failures[picture.image_id] = Failure(filename=picture.filename, reason=str(error))
            with job.edit() as edit:
                result.embedded += vectors.fill(edit, space, embedded, model.precision)
            job.advance(len(batch))
        with job.edit() as edit:
            spaces.mark_ready(edit, space)
            seen = images.pictures_by_id(replace(edit, scope=asking), failures)
        result.failed = [failure for image_id, failure in failures.items() if image_id in seen]
        return result


@contextmanager
def picture_file(blobs: BlobStore, picture: StoredPicture) -> Iterator[Path]:
    if picture.preview is None:
        raise UnreadableImage("it was loaded as a vector and has no picture to embed")
    with masters.best_file(blobs, picture) as (path, _):
        yield path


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

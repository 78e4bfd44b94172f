"""The job that loads precomputed vectors into a collection."""

import itertools
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path

import numpy as np

from deeptag.backbones.embedder import ModelInfo
from deeptag.core import metrics
from deeptag.core.arrays import Ids, Vectors
from deeptag.core.errors import InvalidInput, naming
from deeptag.core.fields import Record
from deeptag.core.geometry import unit, usable
from deeptag.core.ingestion import Failure, ImportResult
from deeptag.core.sources import BUCKET_SCHEME, path_from
from deeptag.ingestion.backfill import Backfiller, BackfillRequest
from deeptag.ingestion.head_start import HeadStart, LocalIndexes
from deeptag.ingestion.import_sources import ImportSources
from deeptag.ingestion.vector_file import VectorFile, open_vector_file
from deeptag.jobs.embedding import FileEmbedder
from deeptag.jobs.running import RunningJob
from deeptag.storage import bare_images, images, models, spaces, vectors
from deeptag.storage.blobs import BlobStore
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.spaces import Space
from deeptag.storage.statements import batches

LOAD_VECTORS = "load-vectors"

# Int8 and float32 vectors of one picture agree better than this; two photographs rarely do.
_SAME_PICTURE = 0.97
# What to do with a row, where it is not the id of the image that gets its vector.
_NEW, _UNCHANGED, _AMBIGUOUS, _UNUSABLE = 0, -1, -2, -3
_REASONS = {
    _AMBIGUOUS: "several images or rows have this name, so it is unclear which image its vector belongs to",
    _UNUSABLE: "its vector is all zeros or not finite",
}
# Other writers wait for about a quarter of a second.
_NUMBERS_A_COMMIT = 4_000_000


class VectorLoadRequest(Record):
    filename: str
    model: str | None
    path: str | None = None
    digest: str | None = None
    """Of an uploaded file, which waits in the blob store."""


class VectorLoader:
    def __init__(
        self,
        blobs: BlobStore,
        embedder: FileEmbedder,
        backfiller: Backfiller,
        sources: ImportSources,
        scratch: Path,
        indexes: LocalIndexes | None = None,
    ) -> None:
        """With `indexes`, a load ends when searches are fast."""
        self._indexes = indexes
        self._blobs = blobs
        self._embedder = embedder
        self._backfiller = backfiller
        self._sources = sources
        self._scratch = scratch

    def run(self, job: RunningJob, request: VectorLoadRequest) -> ImportResult:
        with (
            naming(request.filename),
            self._file(job, request) as path,
            open_vector_file(path, self._scratch) as file,
        ):
            with job.view() as view:
                name = request.model or file.model or spaces.spaces_of(view)[0].model
                if all(space.model != name for space in spaces.spaces_of(view)):
                    models.require_usable(view.connection, view.scope, name)
            model = self._embedder.prepare(name, view.precision)
            _check_fits(file, model)
            with job.edit() as edit:
                space = spaces.ensure(edit, model, ready=False)
            result = self._load(job, file, space)
        if not space.ready:
            self._backfiller.run(job, BackfillRequest(model=model.name))
        with job.view() as view:
            training = self._indexes.prepare(view, space) if self._indexes else None
        if training:
            job.wait_for(training)
        return result

    def _load(self, job: RunningJob, file: VectorFile, space: Space) -> ImportResult:
        job.result_so_far, job.total = ImportResult(added=0, unchanged=0, failed=[]), len(file.filenames)
        with job.view() as view:
            plan = _plan(view, space, file)
            all_new = bool(np.all(plan == _NEW))
            ahead = HeadStart(self._indexes, view, space, file) if self._indexes and all_new else None
        with closing(ahead) if ahead else nullcontext():
            _follow(plan, job, file, space, job.result_so_far)
            if ahead:
                ahead.collect(job, job.result_so_far.added)
        return job.result_so_far

    def _file(self, job: RunningJob, request: VectorLoadRequest) -> AbstractContextManager[Path]:
        if request.path is None:
            return self._blobs.local_file("job-inputs", request.digest or "")
        self._sources.check(job.scope, request.path)
        if request.path.startswith(BUCKET_SCHEME):
            return self._blobs.object_file(request.path, None)
        return nullcontext(path_from(request.path))


def _check_fits(file: VectorFile, model: ModelInfo) -> None:
    if file.model not in (None, model.name):
        raise InvalidInput(f"its vectors are from '{file.model}', not '{model.name}'")
    if file.revision not in (None, model.revision):
        raise InvalidInput(
            f"its vectors are from revision {file.revision}, and '{model.name}' here is {model.revision}"
        )
    if file.vectors.shape[1] != model.dimension:
        raise InvalidInput(
            f"its vectors have {file.vectors.shape[1]} numbers, and those of '{model.name}' have {model.dimension}"
        )


def _follow(plan: Ids, job: RunningJob, file: VectorFile, space: Space, result: ImportResult) -> None:
    names, step = file.filenames, _NUMBERS_A_COMMIT // space.dimension
    for start in range(0, len(names), step):
        rows = slice(start, start + step)
        block = file.rows(rows)
        owners = np.where(usable(block), plan[rows], _UNUSABLE)
        result.unchanged += int(np.count_nonzero(owners == _UNCHANGED))
        result.failed += [
            Failure(filename=names[start + row], reason=_REASONS[owners[row]])
            for row in np.flatnonzero(owners < _UNCHANGED)
        ]
        with job.edit() as edit:
            added = _store(edit, space, file.precision, names[rows], owners, block)
        result.added += added
        metrics.IMAGES.labels("added").inc(added)
        job.advance(len(block))


def _store(
    edit: Edit, space: Space, precision: str | None, names: list[str], owners: Ids, block: Vectors
) -> int:
    new = owners == _NEW
    image_ids = bare_images.insert(edit, list(itertools.compress(names, new)))
    vectors.add(edit, space.id, [(image_id, 1) for image_id in image_ids], block[new], precision)
    added = len(image_ids)
    for rows in batches(np.flatnonzero(owners > _NEW)):
        stored = images.pictures_by_id(edit, owners[rows].tolist())
        joined = {stored[owners[row]]: block[row] for row in rows if owners[row] in stored}
        added += vectors.fill(edit, space, joined, precision)
    return added


def _plan(view: View, space: Space, file: VectorFile) -> Ids:
    """Match rows to stored images by name. No stored vector is overwritten, since a name is weak evidence."""
    names = file.filenames
    plan = np.full(len(names), _NEW, np.int64)
    if not images.current_pictures(view, limit=1):
        return plan
    known = images.ids_by_filename(view, dict.fromkeys(names))
    rows_named: dict[str, list[int]] = {name: [] for name in known}
    for row, name in enumerate(names):
        if name in known:
            rows_named[name].append(row)
    for batch in batches(known):
        namesakes = {name: known[name] for name in batch}
        blocks = vectors.for_index(view, space, [image_id for ids in namesakes.values() for image_id in ids])
        stored = {
            int(i): vector
            for block in blocks
            for i, vector in zip(block.image_ids, unit(block.vectors), strict=True)
        }
        for name, ids in namesakes.items():
            rows = rows_named[name]
            present = _already_present(
                file.rows(rows), [stored[image_id] for image_id in ids if image_id in stored]
            )
            left = [row for row, is_present in zip(rows, present, strict=True) if not is_present]
            lacking = [image_id for image_id in ids if image_id not in stored]
            plan[rows] = _UNCHANGED
            plan[left] = _NEW if not lacking else lacking[0] if len(lacking) == len(left) == 1 else _AMBIGUOUS
    return plan


def _already_present(rows: Vectors, stored: list[Vectors]) -> Iterator[bool]:
    """Each stored vector accounts for one row."""
    unclaimed = np.array(stored, np.float32).reshape(len(stored), rows.shape[1])
    for vector, is_usable in zip(unit(rows), usable(rows), strict=True):
        cosines = unclaimed @ vector
        present = bool(is_usable and cosines.max(initial=0) >= _SAME_PICTURE)
        if present:
            unclaimed[cosines.argmax()] = 0
        yield present

"""The job that loads precomputed vectors into a collection."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import numpy as np

from deeptag.backbones.embedder import ModelInfo
from deeptag.core import metrics
from deeptag.core.arrays import Ids, Vectors
from deeptag.core.errors import InvalidInput
from deeptag.core.fields import Record
from deeptag.core.geometry import unit, usable
from deeptag.core.images import Picture
from deeptag.core.ingestion import Failure, ImageDetails, ImportResult
from deeptag.core.sources import BUCKET_SCHEME, base_name, path_from
from deeptag.ingestion.backfill import Backfiller, BackfillRequest
from deeptag.ingestion.import_sources import ImportSources
from deeptag.ingestion.vector_file import VectorFile, open_vector_file
from deeptag.jobs.embedding import FileEmbedder, naming
from deeptag.jobs.running import RunningJob
from deeptag.storage import arrivals, images, spaces, vectors
from deeptag.storage.arrivals import Arrival
from deeptag.storage.blobs import BlobStore
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.spaces import Space
from deeptag.storage.statements import batches

LOAD_VECTORS = "load-vectors"

# Int8 and float32 vectors of one picture agree better than this; two photographs rarely do.
_SAME_PICTURE = 0.97
# What to do with a row, where it is not the id of the image that gets its vector.
_NEW, _UNCHANGED, _AMBIGUOUS = 0, -1, -2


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
    ) -> None:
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
            model = self._embedder.prepare(name, view.precision)
            _check_fits(file, model)
            with job.edit() as edit:
                space = spaces.ensure(edit, model, ready=False)
            result = _load(job, file, space)
        if not space.ready:
            self._backfiller.run(job, BackfillRequest(model=model.name))
        return result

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


def _load(job: RunningJob, file: VectorFile, space: Space) -> ImportResult:
    result = job.result_so_far = ImportResult(added=0, unchanged=0, failed=[])
    names = [base_name(name) for name in file.filenames]
    job.total = len(names)
    with job.view() as view:
        plan = _plan(view, space, names, file)
    for rows in batches(range(len(names))):
        block = _rows(file, rows)
        wanted: dict[int, Vectors] = {}
        for row, vector, is_usable in zip(rows, block, usable(block), strict=True):
            if not is_usable:
                result.failed.append(
                    Failure(filename=names[row], reason="its vector is all zeros or not finite")
                )
            elif plan[row] == _AMBIGUOUS:
                reason = "several images or rows have this name, so it is unclear which image its vector belongs to"
                result.failed.append(Failure(filename=names[row], reason=reason))
            elif plan[row] == _UNCHANGED:
                result.unchanged += 1
            else:
                wanted[row] = vector
        with job.edit() as edit:
            added = _store(
                edit,
                space,
                file.precision,
                [(names[row], int(plan[row]), vector) for row, vector in wanted.items()],
            )
        result.added += added
        metrics.IMAGES.labels("added").inc(added)
        job.advance(len(rows))
    return result


def _store(edit: Edit, space: Space, precision: str | None, rows: list[tuple[str, int, Vectors]]) -> int:
    no_details, no_picture = ImageDetails(), Picture()
    new = [
        Arrival(name, no_details, no_picture, vectors={space.id: vector})
        for name, owner, vector in rows
        if owner == _NEW
    ]
    arrivals.record(edit, new, {space.id: precision})
    owners = images.pictures_by_id(edit, (owner for _, owner, _ in rows if owner != _NEW))
    joined = {owners[owner]: vector for _, owner, vector in rows if owner in owners}
    return len(new) + vectors.fill(edit, space, joined, precision)


def _plan(view: View, space: Space, names: list[str], file: VectorFile) -> Ids:
    """Match rows to stored images by name. No stored vector is overwritten, since a name is weak evidence."""
    plan = np.full(len(names), _NEW, np.int64)
    rows_named: dict[str, list[int]] = {}
    for row, name in enumerate(names):
        rows_named.setdefault(name, []).append(row)
    for batch in batches(rows_named):
        namesakes = images.ids_by_filename(view, batch)
        blocks = vectors.for_index(view, space, [image_id for ids in namesakes.values() for image_id in ids])
        stored = {
            int(i): vector
            for block in blocks
            for i, vector in zip(block.image_ids, unit(block.vectors), strict=True)
        }
        for name, ids in namesakes.items():
            rows = rows_named[name]
            present = _already_present(
                _rows(file, rows), [stored[image_id] for image_id in ids if image_id in stored]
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


def _rows(file: VectorFile, rows: list[int]) -> Vectors:
    with np.errstate(over="ignore"):
        return np.asarray(file.vectors[rows], np.float32)

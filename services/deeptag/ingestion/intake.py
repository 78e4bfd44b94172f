"""The path that every new file takes: embed in a worker, store the bytes, then one commit."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from deeptag.backbones.embedder import ModelInfo
from deeptag.core import metrics
from deeptag.core.collections import DuplicatePolicy
from deeptag.core.duplicates import Duplicate, Newcomer
from deeptag.core.errors import FILE_FAULTS, Conflict, DeepTagError, UnreadableImage
from deeptag.core.fields import Precision
from deeptag.core.images import Picture
from deeptag.core.ingestion import ImageDetails
from deeptag.core.scope import Scope
from deeptag.core.services import Search
from deeptag.core.sources import stamp_of
from deeptag.imaging.keywords.reading import embedded_keywords
from deeptag.ingestion.backfill import BACKFILL, BackfillRequest
from deeptag.jobs.dispatch import JobQueue
from deeptag.jobs.embedding import FileEmbedder, PendingFile
from deeptag.jobs.embedding_tasks import EmbeddedFile
from deeptag.storage import arrivals, reclaiming, spaces
from deeptag.storage.arrivals import Arrival, Recorded
from deeptag.storage.blobs import BlobStore
from deeptag.storage.catalogue import Catalogue, Edit
from deeptag.storage.images import StoredPicture

# Each commit syncs the disk, so files are grouped; but none waits long to become searchable.
_COMMIT_SECONDS = 0.5
_COMMIT_FILES = 256
_DUPLICATES_NAMED = 20


@dataclass(frozen=True)
class IncomingFile:
    filename: str
    opened: Path | AbstractContextManager[Path]
    details: ImageDetails
    earlier: StoredPicture | None
    """The stored image that this file stands for."""
    keep_original: bool
    in_place: bool = False
    """It lies where others may be writing to it, and `details.stamp` describes it."""
    sidecar_stamp: str | None = None
    """Of the sidecars that `details.keywords` were read from."""


@dataclass(frozen=True)
class Target:
    """A collection, and the backbone that fills each of its spaces."""

    scope: Scope
    collection_id: int
    precision: Precision
    duplicate_policy: DuplicatePolicy
    models: dict[int, ModelInfo]
    space_ids: frozenset[int]
    """All of its spaces, counting those of revisions that are not installed."""
    edit: Callable[[], AbstractContextManager[Edit]]


_Prepared = tuple[IncomingFile, Arrival | DeepTagError, list[Duplicate]]
Result = tuple[IncomingFile, Recorded | DeepTagError, list[Duplicate]]
"""A file, what became of it, and the stored images that it was flagged as a duplicate of."""


class Intake:
    def __init__(
        self, catalogue: Catalogue, blobs: BlobStore, embedder: FileEmbedder, jobs: JobQueue, search: Search
    ) -> None:
        self._catalogue = catalogue
        self._blobs = blobs
        self._embedder = embedder
        self._jobs = jobs
        self._search = search

    def target(self, scope: Scope, collection: str | int) -> Target:
        with self._catalogue.view(scope, collection, "curate") as view:
            every = spaces.spaces_of(view)
        installed = {space.model: self._embedder.prepare(space.model, view.precision) for space in every}
        models = {
            space.id: installed[space.model]
            for space in every
            if installed[space.model].revision == space.revision
        }
        for model in installed.values():
            if model not in models.values():
                raise spaces.revision_conflict(view.name, model)
        return Target(
            scope,
            view.id,
            view.precision,
            view.duplicate_policy,
            models,
            frozenset(space.id for space in every),
            partial(self._catalogue.edit, scope, view.id),
        )

    def take(
        self, target: Target, files: Iterable[IncomingFile], job_id: int | None = None
    ) -> Iterator[list[Result]]:
        """Yields, in order, the files of each commit with what became of them."""
        names = [model.name for model in target.models.values()]

        def start(file: IncomingFile) -> PendingFile:
            known_digest = file.earlier.sha256 if file.earlier else None
            return self._embedder.start(file.opened, names, target.precision, unless_digest=known_digest)

        screening = target.duplicate_policy != "allow"
        batch: list[_Prepared] = []
        due = time.monotonic() + _COMMIT_SECONDS
        for file, pending in self._embedder.pool.in_order(files, start):
            if screening:
                # One at a time, so that each is also checked against those that arrive with it.
                with self._catalogue.database.exclusive(f"screening {target.collection_id}"):
                    committed = self._commit(target, [self._prepared(target, file, pending)], job_id)
                yield committed
                continue
            batch.append(self._prepared(target, file, pending))
            if len(batch) >= _COMMIT_FILES or time.monotonic() > due:
                yield self._commit(target, batch, job_id)
                batch, due = [], time.monotonic() + _COMMIT_SECONDS
        if batch:
            yield self._commit(target, batch, job_id)

    def _prepared(self, target: Target, file: IncomingFile, pending: PendingFile) -> _Prepared:
        try:
            arrival = self._arrival(target, file, pending.result())
            duplicates = self._screened(target, arrival)
            keywords = embedded_keywords(pending.path)
            if file.keep_original:
                assert arrival.picture.sha256 is not None
                self._blobs.put_file("originals", pending.path, arrival.picture.sha256)
            if file.in_place and not _has_stamp(pending.path, file.details.stamp):
                raise UnreadableImage("the file changed while it was being read; import it again")
        except FILE_FAULTS as error:
            return file, error, []
        finally:
            pending.close()
        read = replace(arrival, keywords=keywords, sidecar_stamp=file.sidecar_stamp)
        return file, replace(read, original_stored=file.keep_original), duplicates

    def _arrival(self, target: Target, file: IncomingFile, embedded: EmbeddedFile | None) -> Arrival:
        if embedded is None:
            assert file.earlier is not None
            return Arrival(file.filename, file.details, Picture(sha256=file.earlier.sha256))
        picture = Picture.model_validate(embedded, from_attributes=True)
        vectors = {space_id: embedded.vectors[model.name] for space_id, model in target.models.items()}
        preview = self._blobs.put("previews", embedded.preview)
        return Arrival(file.filename, file.details, picture, preview, vectors=vectors)

    def _screened(self, target: Target, arrival: Arrival) -> list[Duplicate]:
        """The stored images that it is a copy of. Another shot of a subject is a new photograph, and passes."""
        if target.duplicate_policy == "allow" or arrival.preview is None:
            return []
        with self._catalogue.view(target.scope, target.collection_id) as view:
            earlier = arrivals.known(view, arrival.details)
        if earlier and earlier.sha256 == arrival.picture.sha256:
            return []
        vectors = {space_id: vector.tolist() for space_id, vector in arrival.vectors.items()}
        newcomer = Newcomer(
            picture=arrival.picture,
            preview=arrival.preview,
            vectors=vectors,
            replaces=earlier and earlier.image_id,
        )
        checked = self._search.screen(target.scope, view.name, newcomer)
        duplicates = [found for found in checked.duplicates if found.relation != "another_shot"]
        if duplicates and target.duplicate_policy == "refuse":
            image = duplicates[0].image
            kind = "identical to" if duplicates[0].relation == "identical" else "a copy of"
            raise Conflict(
                f"it is {kind} {image.filename} (image {image.id}), and '{view.name}' refuses duplicates"
            )
        return duplicates[:_DUPLICATES_NAMED]

    def _commit(self, target: Target, batch: Sequence[_Prepared], job_id: int | None) -> list[Result]:
        arrived = [arrival for _, arrival, _ in batch if isinstance(arrival, Arrival)]
        with target.edit() as edit:
            reclaiming.spare(
                edit.connection, self._blobs, "previews", {new.preview for new in arrived if new.preview}
            )
            originals = {new.picture.sha256 for new in arrived if new.original_stored and new.picture.sha256}
            reclaiming.spare(edit.connection, self._blobs, "originals", originals)
            current = spaces.spaces_of(edit)
            precisions = {
                space.id: target.models[space.id].precision for space in current if space.id in target.models
            }
            recorded = iter(arrivals.record(edit, arrived, precisions, job_id))
        # A backbone that was added meanwhile may already have passed these images by.
        for model in {space.model for space in current if space.id not in target.space_ids}:
            self._jobs.start_once(target.scope, target.collection_id, BACKFILL, BackfillRequest(model=model))
        results: list[Result] = [
            (file, next(recorded) if isinstance(made, Arrival) else made, duplicates)
            for file, made, duplicates in batch
        ]
        for _, made, _ in results:
            metrics.IMAGES.labels(made.outcome if isinstance(made, Recorded) else "failed").inc()
        return results


def _has_stamp(path: Path, stamp: str | None) -> bool:
    try:
        return stamp_of(path.stat()) == stamp
    except OSError:
        return False

"""The job that imports the server's folders and buckets. It only adds: an absent file or drive deletes nothing."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from deeptag.core.errors import DeepTagError, UnreadableImage
from deeptag.core.fields import Label, Record
from deeptag.core.images import Tags
from deeptag.core.ingestion import WAS_DELETED, FolderImport, ImageDetails, ImportResult, MissingFile
from deeptag.core.sources import BUCKET_SCHEME
from deeptag.core.tags import TagSpec
from deeptag.imaging.keywords.reading import embedded_keywords
from deeptag.ingestion.departures import Departures
from deeptag.ingestion.folder_walk import folder_tags
from deeptag.ingestion.import_sources import ImportSources, SourceFile, failure_at, is_under, name_of, root_of
from deeptag.ingestion.intake import IncomingFile, Intake
from deeptag.ingestion.moves import follow_moves
from deeptag.jobs.dispatch import JobQueue
from deeptag.jobs.parts import run_parts
from deeptag.jobs.running import RunningJob
from deeptag.storage import images, keywords, placements, tags
from deeptag.storage.blobs import BlobStore
from deeptag.storage.images import StoredPicture
from deeptag.storage.keywords import Reading
from deeptag.storage.placements import Placement
from deeptag.storage.statements import batches

IMPORT = "import"
IMPORT_PART = "import-part"

# A few seconds' work: enough to dwarf a job's cost, and little enough to keep replicas evenly busy.
_FILES_A_PART = 48

_Known = Mapping[str, Placement]
_Changed = Iterator[tuple[SourceFile, StoredPicture | None]]


class ImportPart(Record):
    files: list[SourceFile]
    label_folders: Label | None
    tags: Tags
    copy_originals: bool
    import_id: int
    """The job that the pictures are credited to."""


class FolderImporter:
    def __init__(
        self, intake: Intake, sources: ImportSources, blobs: BlobStore, replicas: JobQueue | None
    ) -> None:
        """With `replicas`, a large import is dealt out in parts for any of them to take."""
        self._intake = intake
        self._sources = sources
        self._replicas = replicas

    def run(self, job: RunningJob, request: FolderImport) -> ImportResult:
        result = job.result_so_far = ImportResult(added=0, unchanged=0, failed=[])
        whole = ImportPart(
            files=[], import_id=job.id, **{name: value for name, value in request if name != "paths"}
        )
        for file in self._sources.files(job.scope, request.paths, result):
            whole.files.append(file)
            job.advance(0)
        known = self._survey(job, request.paths, whole.files, result)
        if hidden := {source for source, place in known.items() if _is_hidden(job, place)}:
            whole.files = [file for file in whole.files if file.source not in hidden]
        job.total = len(whole.files)
        changed = self._changed(job, whole, known, result)
        if self._replicas is None or job.total <= _FILES_A_PART:
            return self._import(job, whole, changed, result)
        batched = batches((file for file, _ in changed), _FILES_A_PART)
        run_parts(
            job,
            self._replicas,
            IMPORT_PART,
            (whole.model_copy(update={"files": files}) for files in batched),
            lambda made: result.include(ImportResult.model_validate(made)),
        )
        return result

    def run_part(self, job: RunningJob, part: ImportPart) -> ImportResult:
        result = job.result_so_far = ImportResult(added=0, unchanged=0, failed=[])
        with job.view() as view:
            known = placements.at(view, (file.source for file in part.files))
        return self._import(job, part, self._changed(job, part, known, result), result)

    def _survey(
        self, job: RunningJob, locations: Sequence[str], files: list[SourceFile], result: ImportResult
    ) -> _Known:
        """The images under these locations, once moved files have been followed and missing ones noted."""
        roots = {root_of(location) for location in locations}
        with job.view() as view:
            known = placements.beginning(view, os.path.commonprefix(list(roots)))  # noqa: RUF071
        if moves := follow_moves(job, self._sources, files, known, Departures(roots)):
            with job.view() as view:
                arrived = placements.at(view, (file.source for file in moves.values()))
            vacated = {place.source for place in moves}
            known = {source: place for source, place in known.items() if source not in vacated} | arrived
            result.moved = sum(not _is_hidden(job, place) for place in moves)
        # A bucket that could not be listed is not asked again for each of its images.
        failed = (failure.path or "" for failure in result.failed)
        answered = roots - {root_of(path) for path in failed if path.startswith(BUCKET_SCHEME)}
        for source in sorted(known.keys() - {file.source for file in files}):
            if (
                is_under(source, answered)
                and not _is_hidden(job, known[source])
                and self._sources.is_gone(source)
            ):
                where = failure_at(source, "")
                result.missing.append(MissingFile(id=known[source].image_id, **vars(where)))
        return known

    def _import(
        self, job: RunningJob, part: ImportPart, changed: _Changed, result: ImportResult
    ) -> ImportResult:
        def incoming(file: SourceFile, earlier: StoredPicture | None) -> IncomingFile:
            details = ImageDetails.model_construct(
                source=file.source,
                stamp=file.stamp,
                tags=_tags(part, file),
                keywords=self._sources.sidecar_keywords(job.scope, file),
            )
            return IncomingFile(
                name_of(file.source),
                self._sources.opened(job.scope, file.source, file.stamp),
                details,
                earlier,
                part.copy_originals,
                in_place=not file.source.startswith(BUCKET_SCHEME),
                sidecar_stamp=file.sidecar_stamp,
            )

        target = replace(self._intake.target(job.scope, job.collection_id), edit=job.edit)
        files = (incoming(file, earlier) for file, earlier in changed)
        for committed in self._intake.take(target, files, part.import_id):
            for file, made, duplicates in committed:
                source = file.details.source or ""
                if isinstance(made, DeepTagError):
                    result.failed.append(failure_at(source, str(made)))
                else:
                    result.count(made.outcome, flagged=bool(duplicates))
                    result.warnings += [failure_at(source, warning) for warning in made.warnings]
            job.advance(len(committed))
        return result

    def _changed(self, job: RunningJob, part: ImportPart, known: _Known, result: ImportResult) -> _Changed:
        """Files whose size and time are as stored are counted here, and never decoded."""
        for batch in batches(part.files, 2000):
            same, others = [], []
            for file in batch:
                place = known.get(file.source)
                if place and place.stamp == file.stamp and (place.original_stored or not part.copy_originals):
                    same.append((file, place))
                else:
                    others.append(file)
            # What this import stored before an interruption is still its own work.
            own = [place for _, place in same if place.job_id == part.import_id]
            for place in own:
                result.count("added" if place.version == 1 else "replaced")
            result.unchanged += len(same) - len(own)
            _offer_tags(job, part, batch, known)
            self._read_keywords(job, same, result)
            changed = list(_undeleted(job, others, result))
            job.advance(len(batch) - len(changed))
            yield from changed

    def _read_keywords(
        self, job: RunningJob, unchanged: list[tuple[SourceFile, Placement]], result: ImportResult
    ) -> None:
        """Of sidecars that have changed, and of masters on a drive that were imported without their keywords."""
        readings = []
        for file, place in unchanged:
            embedded = sidecars = None
            if file.sidecars and file.sidecar_stamp != place.sidecar_stamp:
                sidecars = self._sources.sidecar_keywords(job.scope, file)
            if not (place.keywords_read or file.source.startswith(BUCKET_SCHEME)):
                with (
                    suppress(UnreadableImage),
                    self._sources.opened(job.scope, file.source, file.stamp) as path,
                ):
                    embedded = embedded_keywords(path)
            if embedded or sidecars:
                readings.append(Reading(place.image_id, embedded, sidecars, file.sidecar_stamp))
                result.warnings += [failure_at(file.source, fault) for fault in readings[-1].faults]
                job.advance(0)
        if readings:
            with job.edit() as edit:
                keywords.record(edit, readings)


def _is_hidden(job: RunningJob, place: Placement) -> bool:
    return place.restricted and not job.scope.sees_restricted


def _tags(part: ImportPart, file: SourceFile) -> list[TagSpec]:
    return part.tags + folder_tags(file.folders, part.label_folders)


def _offer_tags(job: RunningJob, part: ImportPart, files: list[SourceFile], known: _Known) -> None:
    if not (part.tags or part.label_folders):
        return
    stored = (file for file in files if file.source in known)
    if labelled := [(known[file.source].image_id, tag) for file in stored for tag in _tags(part, file)]:
        with job.edit() as edit:
            tags.offer(edit, labelled)


def _undeleted(job: RunningJob, files: list[SourceFile], result: ImportResult) -> _Changed:
    with job.view() as view:
        stored = images.pictures_by_source(view, (file.source for file in files))
        deleted = images.stamps_when_deleted(view, {file.source for file in files} - stored.keys())
    for file in files:
        if deleted.get(file.source) == file.stamp and not file.named:
            result.skipped.append(failure_at(file.source, WAS_DELETED))
        else:
            yield file, stored.get(file.source)

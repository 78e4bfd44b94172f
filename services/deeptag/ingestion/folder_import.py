"""The job that imports the server's folders and buckets. It only adds: an absent file or drive deletes nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from deeptag.core.errors import DeepTagError, UnreadableImage
from deeptag.core.fields import Label, Record
from deeptag.core.images import Tags
from deeptag.core.ingestion import WAS_DELETED, FolderImport, ImageDetails, ImportResult, Outcome
from deeptag.core.scope import Scope
from deeptag.core.sources import BUCKET_SCHEME, path_from
from deeptag.core.tags import TagSpec
from deeptag.ingestion.folder_walk import folder_tags
from deeptag.ingestion.import_sources import ImportSources, SourceFile, failure_at, name_of
from deeptag.ingestion.intake import IncomingFile, Intake
from deeptag.jobs.dispatch import JobQueue
from deeptag.jobs.parts import run_parts
from deeptag.jobs.running import RunningJob
from deeptag.storage import images, tags
from deeptag.storage.blobs import BlobStore
from deeptag.storage.images import StoredPicture
from deeptag.storage.statements import batches

IMPORT = "import"
IMPORT_PART = "import-part"

# A few seconds' work: enough to dwarf a job's cost, and little enough to keep replicas evenly busy.
_FILES_A_PART = 48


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
        self._blobs = blobs
        self._replicas = replicas

    def run(self, job: RunningJob, request: FolderImport) -> ImportResult:
        result = job.result_so_far = ImportResult(added=0, unchanged=0, failed=[])
        whole = ImportPart(
            files=[], import_id=job.id, **{name: value for name, value in request if name != "paths"}
        )
        for file in self._sources.files(job.scope, request.paths, result):
            whole.files.append(file)
            job.advance(0)
        job.total = len(whole.files)
        if self._replicas is None or job.total <= _FILES_A_PART:
            return self._import(job, whole, result)
        changed = (file for file, _ in _changed(job, whole, result))
        parts = (whole.model_copy(update={"files": files}) for files in batches(changed, _FILES_A_PART))
        run_parts(
            job,
            self._replicas,
            IMPORT_PART,
            parts,
            lambda made: result.include(ImportResult.model_validate(made)),
        )
        return result

    def run_part(self, job: RunningJob, part: ImportPart) -> ImportResult:
        result = job.result_so_far = ImportResult(added=0, unchanged=0, failed=[])
        return self._import(job, part, result)

    def _import(self, job: RunningJob, part: ImportPart, result: ImportResult) -> ImportResult:
        def incoming(file: SourceFile, earlier: StoredPicture | None) -> IncomingFile:
            details = ImageDetails.model_construct(
                source=file.source, stamp=file.stamp, tags=_tags(part, file)
            )
            opened = self._opened(job.scope, file)
            in_place = not file.source.startswith(BUCKET_SCHEME)
            return IncomingFile(name_of(file.source), opened, details, earlier, part.copy_originals, in_place)

        target = replace(self._intake.target(job.scope, job.collection_id), edit=job.edit)
        files = (incoming(file, earlier) for file, earlier in _changed(job, part, result))
        for committed in self._intake.take(target, files, part.import_id):
            for file, made, duplicates in committed:
                if isinstance(made, DeepTagError):
                    result.failed.append(failure_at(file.details.source or "", str(made)))
                else:
                    result.count(made.outcome, flagged=bool(duplicates))
            job.advance(len(committed))
        return result

    @contextmanager
    def _opened(self, scope: Scope, file: SourceFile) -> Iterator[Path]:
        if file.source.startswith(BUCKET_SCHEME):
            with self._blobs.object_file(file.source, file.stamp) as copy:
                yield copy
        elif self._sources.permits(scope, path := path_from(file.source)):
            yield path
        else:
            raise UnreadableImage("it has become a link that leads outside the server's import roots")


def _tags(part: ImportPart, file: SourceFile) -> list[TagSpec]:
    return part.tags + folder_tags(file.folders, part.label_folders)


def _changed(
    job: RunningJob, part: ImportPart, result: ImportResult
) -> Iterator[tuple[SourceFile, StoredPicture | None]]:
    """Files whose size and time are as stored are counted here, and never opened."""
    for batch in batches(part.files, 2000):
        with job.view() as view:
            stored = images.pictures_by_source(view, (file.source for file in batch))
            deleted = images.stamps_when_deleted(view, {file.source for file in batch} - stored.keys())
        labelled: list[tuple[int, TagSpec]] = []
        changed = []
        for file in batch:
            earlier = stored.get(file.source)
            if earlier:
                labelled += [(earlier.image_id, tag) for tag in _tags(part, file)]
            if (
                earlier
                and earlier.stamp == file.stamp
                and (earlier.original_stored or not part.copy_originals)
            ):
                # What this import stored before an interruption is still its own work.
                own: Outcome = "added" if earlier.version == 1 else "replaced"
                result.count(own if earlier.job_id == part.import_id else "unchanged")
            elif deleted.get(file.source) == file.stamp and not file.named:
                result.skipped.append(failure_at(file.source, WAS_DELETED))
            else:
                changed.append((file, earlier))
        if labelled:
            with job.edit() as edit:
                tags.offer(edit, labelled)
        job.advance(len(batch) - len(changed))
        yield from changed

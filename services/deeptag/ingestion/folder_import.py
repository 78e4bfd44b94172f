"""The job that imports folders on the server. It only ever adds: an absent file or drive deletes nothing."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from deeptag.core.errors import DeepTagError, Forbidden, InvalidInput
from deeptag.core.ingestion import Failure, FolderImport, ImageDetails, ImportResult, Outcome
from deeptag.core.scope import Scope
from deeptag.core.sources import path_from, printable
from deeptag.core.tags import TagSpec
from deeptag.ingestion.folder_walk import FolderWalk, FoundFile, folder_tags
from deeptag.ingestion.intake import IncomingFile, Intake
from deeptag.jobs.running import RunningJob
from deeptag.storage import images, tags
from deeptag.storage.statements import batches

IMPORT = "import"


class ImportRoots:
    """The folders of the server that a caller from elsewhere may name."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self._roots = [root.resolve() for root in roots]

    def permits(self, scope: Scope, path: Path) -> bool:
        return scope.local or any(Path(os.path.realpath(path)).is_relative_to(root) for root in self._roots)

    def checked(self, scope: Scope, path: Path) -> Path:
        if not path.is_absolute() or "\x00" in str(path):
            raise InvalidInput(f"{printable(path)}: a path on the server must be absolute")
        if not self.permits(scope, path):
            raise Forbidden(
                f"{printable(path)} is outside the server's import roots; "
                "start it with --import-root FOLDER (DEEPTAG_IMPORT_ROOTS), or upload the files"
            )
        return path


class FolderImporter:
    def __init__(self, intake: Intake, roots: ImportRoots) -> None:
        self._intake = intake
        self._roots = roots

    def run(self, job: RunningJob, request: FolderImport) -> ImportResult:
        result = job.result_so_far = ImportResult(added=0, unchanged=0, failed=[])
        found = self._walk(job, request, result)
        job.total = len(found)
        target = self._intake.target(job.scope, job.collection_id)
        for committed in self._intake.take(target, self._changed(job, request, found, result), job.id):
            for file, made, duplicates in committed:
                if isinstance(made, DeepTagError):
                    result.failed.append(Failure.at(file.path, str(made)))
                else:
                    result.count(made.outcome, flagged=bool(duplicates))
            job.advance(len(committed))
        return result

    def _walk(self, job: RunningJob, request: FolderImport, result: ImportResult) -> list[FoundFile]:
        roots = [self._roots.checked(job.scope, path_from(path)) for path in request.paths]
        files = []
        walk = FolderWalk(permitted=lambda path: self._roots.permits(job.scope, path))
        for found in walk.images(roots, result.failed, result.skipped):
            files.append(found)
            job.advance(0)
        return files

    def _changed(
        self, job: RunningJob, request: FolderImport, found: list[FoundFile], result: ImportResult
    ) -> Iterator[IncomingFile]:
        """Files whose size and time are as stored are counted here, and never opened."""
        for batch in batches(found, 2000):
            sources = [file.path.as_uri() for file in batch]
            with job.view() as view:
                stored = images.pictures_by_source(view, sources)
            labelled: list[tuple[int, TagSpec]] = []
            changed = []
            for file, source in zip(batch, sources, strict=True):
                earlier = stored.get(source)
                given = request.tags + folder_tags(file, request.label_folders)
                if earlier:
                    labelled += [(earlier.image_id, tag) for tag in given]
                if (
                    earlier
                    and earlier.stamp == file.stamp
                    and (earlier.original_stored or not request.copy_originals)
                ):
                    # What this job stored before an interruption is still its own work.
                    own: Outcome = "added" if earlier.version == 1 else "replaced"
                    result.count(own if earlier.job_id == job.id else "unchanged")
                else:
                    details = ImageDetails.model_construct(source=source, stamp=file.stamp, tags=given)
                    name = printable(file.path.name)
                    changed.append(
                        IncomingFile(name, file.path, details, earlier, request.copy_originals, in_place=True)
                    )
            if labelled:
                with job.edit() as edit:
                    tags.offer(edit, labelled)
            job.advance(len(batch) - len(changed))
            yield from changed

"""Where the server may import from, and the files that it finds there: in folders, or under bucket prefixes."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from deeptag.core.errors import Forbidden, InvalidInput, UnreadableImage
from deeptag.core.ingestion import Failure, ImportResult
from deeptag.core.scope import Scope
from deeptag.core.settings import Settings
from deeptag.core.sources import BUCKET_SCHEME, bucket_and_key, path_from, printable
from deeptag.imaging.formats import IMAGE_SUFFIXES, is_litter
from deeptag.ingestion.folder_walk import FolderWalk
from deeptag.storage.blobs import BlobStore


@dataclass(frozen=True, slots=True)
class SourceFile:
    source: str
    stamp: str
    folders: tuple[str, ...]
    named: bool


def failure_at(source: str, reason: str) -> Failure:
    if source.startswith(BUCKET_SCHEME):
        return Failure(filename=name_of(source), reason=reason, path=source)
    return Failure.at(path_from(source), reason)


def name_of(source: str) -> str:
    return printable((PurePosixPath(source) if source.startswith(BUCKET_SCHEME) else path_from(source)).name)


class ImportSources:
    def __init__(self, settings: Settings, blobs: BlobStore) -> None:
        self._roots = [root.resolve() for root in settings.import_roots]
        self._buckets = settings.import_buckets
        self._blobs = blobs

    def check(self, scope: Scope, location: str) -> None:
        if scope.collections is not None:
            raise Forbidden(
                "a key for some collections cannot import the server's files, which may be another's; upload instead"
            )
        if location.startswith(BUCKET_SCHEME):
            if bucket_and_key(location)[0] not in self._buckets:
                raise Forbidden(
                    f"{location} is not in one of the server's import buckets (DEEPTAG_IMPORT_BUCKETS)"
                )
            return
        path = path_from(location)
        if not path.is_absolute() or "\x00" in str(path):
            raise InvalidInput(f"{printable(path)}: a path on the server must be absolute")
        if not self.permits(scope, path):
            raise Forbidden(
                f"{printable(path)} is outside the server's import roots; "
                "start it with --import-root FOLDER (DEEPTAG_IMPORT_ROOTS), or upload the files"
            )

    def permits(self, scope: Scope, path: Path) -> bool:
        return scope.local or any(Path(os.path.realpath(path)).is_relative_to(root) for root in self._roots)

    def files(self, scope: Scope, locations: Sequence[str], result: ImportResult) -> Iterator[SourceFile]:
        """What is not an image, or cannot be reached, is noted in `result`."""
        for location in locations:
            self.check(scope, location)
        folders = [path_from(location) for location in locations if not location.startswith(BUCKET_SCHEME)]
        walk = FolderWalk(permitted=lambda path: self.permits(scope, path))
        for found in walk.images(folders, result.failed, result.skipped):
            yield SourceFile(found.path.as_uri(), found.stamp, found.folders, found.named)
        prefixes = [location for location in locations if location.startswith(BUCKET_SCHEME)]
        yield from {
            file.source: file for prefix in prefixes for file in self._objects(prefix, result)
        }.values()

    def _objects(self, prefix: str, result: ImportResult) -> Iterator[SourceFile]:
        """A prefix names a folder or one object, so `scans` does not take in `scans-old`."""
        folder, any_found = prefix.rstrip("/") + "/", False
        try:
            for found in self._blobs.objects_under(prefix):
                if found.uri.endswith("/") or not (found.uri == prefix or found.uri.startswith(folder)):
                    continue
                any_found = True
                parts = found.uri[len(folder) :].split("/")
                if found.uri != prefix and PurePosixPath(found.uri).suffix.lower() not in IMAGE_SUFFIXES:
                    if not any(map(is_litter, parts)):
                        result.skipped.append(failure_at(found.uri, "it is not named like an image"))
                elif not any(map(is_litter, parts)):
                    yield SourceFile(found.uri, found.stamp, tuple(parts[:-1]), named=found.uri == prefix)
            if not any_found:
                raise UnreadableImage("there is no object under it")
        except UnreadableImage as error:
            result.failed.append(failure_at(prefix, str(error)))

"""Where the server may import from, and the files that it finds there: in folders, or under bucket prefixes."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from deeptag.core.errors import Forbidden, InvalidInput, UnreadableImage
from deeptag.core.ingestion import Failure, ImportResult
from deeptag.core.keywords import ORPHANED_SIDECAR, Keywords, is_sidecar, sidecars_by_owner
from deeptag.core.scope import Scope
from deeptag.core.settings import Settings
from deeptag.core.sources import BUCKET_SCHEME, bucket_and_key, path_from, printable
from deeptag.imaging.formats import IMAGE_SUFFIXES, is_litter
from deeptag.imaging.keywords.reading import KeywordReader
from deeptag.ingestion.folder_walk import FolderWalk, resolved
from deeptag.storage.blobs import BlobStore


@dataclass(frozen=True, slots=True)
class SourceFile:
    source: str
    stamp: str
    folders: tuple[str, ...]
    named: bool
    sidecars: tuple[tuple[str, str], ...] = ()
    """The source and stamp of each."""

    @property
    def size(self) -> int:
        return int(self.stamp.partition(":")[0])

    @property
    def sidecar_stamp(self) -> str:
        return " ".join(stamp for _, stamp in self.sidecars)


def failure_at(source: str, reason: str) -> Failure:
    if source.startswith(BUCKET_SCHEME):
        return Failure(filename=name_of(source), reason=reason, path=source)
    return Failure.at(path_from(source), reason)


def name_of(source: str) -> str:
    return printable((PurePosixPath(source) if source.startswith(BUCKET_SCHEME) else path_from(source)).name)


def root_of(location: str) -> str:
    """What the sources of the files under it begin with."""
    is_bucket = location.startswith(BUCKET_SCHEME)
    return (location if is_bucket else resolved(path_from(location)).as_uri()).rstrip("/")


def is_under(source: str, roots: Collection[str]) -> bool:
    while source and source not in roots:
        source = source.rpartition("/")[0]
    return bool(source)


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
            sidecars = tuple((path.as_uri(), stamp) for path, stamp in found.sidecars)
            yield SourceFile(found.uri, found.stamp, found.folders, found.named, sidecars)
        prefixes = [location for location in locations if location.startswith(BUCKET_SCHEME)]
        yield from {
            file.source: file for prefix in prefixes for file in self._objects(prefix, result)
        }.values()

    @contextmanager
    def opened(self, scope: Scope, source: str, stamp: str) -> Iterator[Path]:
        if source.startswith(BUCKET_SCHEME):
            with self._blobs.object_file(source, stamp) as copy:
                yield copy
        elif self.permits(scope, path := path_from(source)):
            yield path
        else:
            raise UnreadableImage("it has become a link that leads outside the server's import roots")

    def sidecar_keywords(self, scope: Scope, file: SourceFile) -> Keywords | None:
        if not file.sidecars:
            return None
        reader = KeywordReader()
        for source, stamp in file.sidecars:
            with reader.noting(f"its sidecar {name_of(source)}"), self.opened(scope, source, stamp) as path:
                reader.read_sidecar(path, name_of(source))
        return reader.keywords()

    def is_gone(self, source: str) -> bool:
        """Not if it cannot be looked for. The files of an unplugged drive are gone too."""
        try:
            if source.startswith(BUCKET_SCHEME):
                return all(found.uri != source for found in self._blobs.objects_under(source))
            path_from(source).stat()
        except (OSError, UnreadableImage) as error:
            return isinstance(error, FileNotFoundError | NotADirectoryError)
        return False

    def _objects(self, prefix: str, result: ImportResult) -> Iterator[SourceFile]:
        """A prefix names a folder or one object, so `scans` does not take in `scans-old`."""
        folder, suffix = prefix.rstrip("/") + "/", PurePosixPath(bucket_and_key(prefix)[1]).suffix
        try:
            # Without its suffix, to find the sidecars of a single object.
            stamps = {
                found.uri: found.stamp for found in self._blobs.objects_under(prefix.removesuffix(suffix))
            }
            inside = [
                uri for uri in stamps if not uri.endswith("/") and (uri == prefix or uri.startswith(folder))
            ]
            if not inside:
                raise UnreadableImage("there is no object under it")
        except UnreadableImage as error:
            result.failed.append(failure_at(prefix, str(error)))
            return
        sidecars = sidecars_by_owner(stamps)
        owned = {sidecar for beside in sidecars.values() for sidecar in beside}
        for uri in inside:
            parts = uri[len(folder) :].split("/")
            if uri in owned or any(map(is_litter, parts)):
                continue
            if uri == prefix or PurePosixPath(uri).suffix.lower() in IMAGE_SUFFIXES:
                beside = tuple((sidecar, stamps[sidecar]) for sidecar in sidecars.get(uri, ()))
                yield SourceFile(uri, stamps[uri], tuple(parts[:-1]), uri == prefix, beside)
            else:
                reason = ORPHANED_SIDECAR if is_sidecar(uri) else "it is not named like an image"
                result.skipped.append(failure_at(uri, reason))

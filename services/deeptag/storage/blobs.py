import hashlib
import io
import os
import shutil
from collections.abc import Hashable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal, Protocol

from deeptag.core.drafts import drafted
from deeptag.core.errors import MissingBytes, Unavailable, UnreadableImage

Kind = Literal[
    "originals", "previews", "fingerprints", "snapshots", "job-inputs", "models", "classifiers", "owners"
]


@dataclass(frozen=True)
class BucketObject:
    uri: str
    size: int
    stamp: str


class BlobStore(Hashable, Protocol):
    """Bytes named by their SHA-256. Stores are picklable, so that workers can read from them."""

    def put(self, kind: Kind, data: bytes) -> str:
        """Returns the digest once the bytes are durable."""

    def put_file(self, kind: Kind, path: Path, digest: str) -> None: ...

    def get(self, kind: Kind, digest: str) -> bytes: ...

    def local_file(self, kind: Kind, digest: str) -> AbstractContextManager[Path]: ...

    def has(self, kind: Kind, digest: str) -> bool: ...

    def digests(self, kind: Kind) -> Iterator[str]: ...

    def delete(self, kind: Kind, digest: str) -> None: ...

    def objects_under(self, uri: str) -> Iterator[BucketObject]:
        """The museum's own objects, in another bucket of the same store."""

    def object_file(self, uri: str, stamp: str | None) -> AbstractContextManager[Path]:
        """A copy of one of those, if it still has that stamp."""


def missing(kind: Kind, digest: str) -> MissingBytes:
    return MissingBytes(
        f"the stored file {kind}/{digest} is missing or unreadable; `deeptag verify` lists the images affected"
    )


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def store_file(blobs: BlobStore, kind: Kind, path: Path) -> str:
    blobs.put_file(kind, path, digest := file_digest(path))
    return digest


@dataclass(frozen=True)
class FolderBlobStore:
    root: Path
    scratch: Path
    """On the same file system, so that a finished file appears by one rename."""

    def put(self, kind: Kind, data: bytes) -> str:
        digest = hashlib.sha256(data).hexdigest()
        self._write(self._path(kind, digest), io.BytesIO(data))
        return digest

    def put_file(self, kind: Kind, path: Path, digest: str) -> None:
        with path.open("rb") as source:
            self._write(self._path(kind, digest), source)

    def get(self, kind: Kind, digest: str) -> bytes:
        return self._existing(kind, digest).read_bytes()

    def local_file(self, kind: Kind, digest: str) -> AbstractContextManager[Path]:
        return nullcontext(self._existing(kind, digest))

    def delete(self, kind: Kind, digest: str) -> None:
        self._path(kind, digest).unlink(missing_ok=True)

    def has(self, kind: Kind, digest: str) -> bool:
        return self._path(kind, digest).is_file()

    def digests(self, kind: Kind) -> Iterator[str]:
        return (path.name for path in (self.root / kind).glob(f"??/{'[0-9a-f]' * 64}"))

    def objects_under(self, uri: str) -> Iterator[BucketObject]:
        raise UnreadableImage("buckets can be read only in cluster mode")

    def object_file(self, uri: str, stamp: str | None) -> AbstractContextManager[Path]:
        raise UnreadableImage("buckets can be read only in cluster mode")

    def _path(self, kind: Kind, digest: str) -> Path:
        return self.root / kind / digest[:2] / digest

    def _existing(self, kind: Kind, digest: str) -> Path:
        path = self._path(kind, digest)
        if not path.is_file():
            raise missing(kind, digest)
        return path

    def _write(self, target: Path, source: BinaryIO) -> None:
        try:
            # Sending the same bytes again mends a stored file that has been damaged.
            if not target.exists() or file_digest(target) != target.name:
                _make_folder(target.parent)
                with drafted(target, private=True, scratch=self.scratch) as draft:
                    shutil.copyfileobj(source, draft, 2**20)
            # Also when it was there: whoever renamed it into place may not have synced yet.
            sync_folder(target.parent)
        except OSError as error:
            raise Unavailable(f"the data directory cannot be written: {error.strerror}") from error


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        sync_folder(folder.parent)


def sync_folder(folder: Path) -> None:
    if os.name != "posix":
        return  # Windows cannot open a folder, and journals renames itself.
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

import hashlib
import io
import os
import shutil
import tempfile
from collections.abc import Hashable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal, Protocol

from deeptag.core.errors import Unavailable

Kind = Literal["originals", "previews", "fingerprints", "snapshots", "job-inputs"]


class BlobStore(Hashable, Protocol):
    """Bytes named by their SHA-256. Stores are picklable, so that workers can read from them."""

    def put(self, kind: Kind, data: bytes) -> str:
        """Returns the digest once the bytes are durable."""

    def put_file(self, kind: Kind, path: Path, digest: str) -> None: ...

    def get(self, kind: Kind, digest: str) -> bytes: ...

    def local_file(self, kind: Kind, digest: str) -> AbstractContextManager[Path]: ...

    def delete(self, kind: Kind, digest: str) -> None: ...


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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

    def _path(self, kind: Kind, digest: str) -> Path:
        return self.root / kind / digest[:2] / digest

    def _existing(self, kind: Kind, digest: str) -> Path:
        path = self._path(kind, digest)
        if not path.is_file():
            raise Unavailable(f"{kind}/{digest} is missing from the data directory")
        return path

    def _write(self, target: Path, source: BinaryIO) -> None:
        try:
            if not target.exists():
                _make_folder(target.parent)
                with tempfile.NamedTemporaryFile(dir=self.scratch, delete=False) as draft:
                    try:
                        shutil.copyfileobj(source, draft, 2**20)
                        draft.flush()
                        os.fsync(draft.fileno())
                        Path(draft.name).replace(target)
                    finally:
                        Path(draft.name).unlink(missing_ok=True)
            # Also when it was there: whoever renamed it into place may not have synced yet.
            _sync_folder(target.parent)
        except OSError as error:
            raise Unavailable(f"the data directory cannot be written: {error.strerror}") from error


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync_folder(folder.parent)


def _sync_folder(folder: Path) -> None:
    if os.name != "posix":
        return  # Windows cannot open a folder, and journals renames itself.
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

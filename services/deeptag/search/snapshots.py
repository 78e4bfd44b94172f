"""An index as a checksummed file in the blob store, which spares a start reading every vector."""

import logging
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from deeptag.core.errors import DeepTagError
from deeptag.storage import spaces
from deeptag.storage.blobs import BlobStore, file_digest, store_file
from deeptag.storage.database import Database
from deeptag.storage.spaces import Space

if TYPE_CHECKING:
    from deeptag.search.index import VectorIndex

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Snapshots:
    database: Database
    blobs: BlobStore
    scratch: Path

    def load(self, space: Space) -> "tuple[VectorIndex, int] | None":
        """The index and the change that it had reached."""
        from deeptag.search.index import VectorIndex

        if space.snapshot is None or space.snapshot_change is None:
            return None
        try:
            with self.blobs.local_file("snapshots", space.snapshot) as path:
                if file_digest(path) != space.snapshot:
                    self.blobs.delete("snapshots", space.snapshot)
                    raise DeepTagError("its snapshot does not match its checksum")
                return VectorIndex.read(path, self.scratch), space.snapshot_change
        except (DeepTagError, OSError, RuntimeError) as error:
            log.warning("rebuilding index %s from the catalogue: %s", space.id, error)
            return None

    def save(self, space_id: int, write: Callable[[BinaryIO], object], change: int) -> None:
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            path = Path(folder) / "index"
            with path.open("wb") as file:
                write(file)
            digest = store_file(self.blobs, "snapshots", path)
        with self.database.write() as connection:
            superseded = spaces.record_snapshot(connection, space_id, digest, change)
        if superseded:
            self.blobs.delete("snapshots", superseded)

"""Keeps an index for each space in step with the catalogue, of which it is only a cache."""

import logging
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import fasteners

from deeptag.core.arrays import Vectors
from deeptag.core.errors import DeepTagError
from deeptag.storage import spaces, vectors
from deeptag.storage.blobs import BlobStore, file_digest
from deeptag.storage.catalogue import Catalogue, View
from deeptag.storage.spaces import Space

if TYPE_CHECKING:
    from deeptag.search.index import VectorIndex

# Below this, replaying the changes is as quick as reading a snapshot.
_VECTORS_WORTH_A_SNAPSHOT = 2000

log = logging.getLogger(__name__)


@dataclass
class _Follower:
    index: "VectorIndex | None" = None
    change: int = -1
    unsaved: int = 0
    lock: fasteners.ReaderWriterLock = field(default_factory=fasteners.ReaderWriterLock)


class Indexes:
    def __init__(self, catalogue: Catalogue, blobs: BlobStore, scratch: Path) -> None:
        self._catalogue = catalogue
        self._blobs = blobs
        self._scratch = scratch
        self._followers: dict[int, _Follower] = {}
        self._followers_lock = threading.Lock()

    def nearest(
        self, view: View, space: Space, queries: Vectors, k: int, among: Sequence[int] | None = None
    ) -> list[dict[int, float]]:
        """Sees at least every change that the view sees."""
        follower = self._follower(view, space)
        if follower.change < view.last_change:
            with follower.lock.write_lock():
                self._catch_up(follower, view, space)
        with follower.lock.read_lock():
            assert follower.index is not None
            return follower.index.nearest(queries, k, among)

    def save_snapshots(self) -> None:
        for space_id, follower in list(self._followers.items()):
            if follower.index and follower.unsaved >= _VECTORS_WORTH_A_SNAPSHOT:
                try:
                    self._save(space_id, follower, follower.index)
                except (DeepTagError, OSError) as error:
                    log.warning("no snapshot of index %s was saved: %s", space_id, error)

    def _follower(self, view: View, space: Space) -> _Follower:
        with self._followers_lock:
            if space.id not in self._followers:
                for removed in spaces.removed(view.connection, list(self._followers)):
                    del self._followers[removed]
            return self._followers.setdefault(space.id, _Follower())

    def _catch_up(self, follower: _Follower, view: View, space: Space) -> None:
        # FAISS is imported on first use, since most commands never search.
        from deeptag.search.index import VectorIndex

        if follower.index is None and (snapshot := self._snapshot(space)):
            follower.index, follower.change = snapshot
        if follower.change >= view.last_change:
            return
        index, changed = follower.index, None
        if index is None:
            index = VectorIndex.empty(space.dimension)
        else:
            changed = view.changed_since(follower.change, "embedded", "deleted")
            index.remove(changed)
        for block in vectors.for_index(view, space, changed):
            index.add(block.image_ids, block.vectors)
            follower.unsaved += len(block.image_ids)
        follower.index, follower.change = index, view.last_change

    def _snapshot(self, space: Space) -> "tuple[VectorIndex, int] | None":
        from deeptag.search.index import VectorIndex

        if space.snapshot is None or space.snapshot_change is None:
            return None
        try:
            with self._blobs.local_file("snapshots", space.snapshot) as path:
                if file_digest(path) != space.snapshot:
                    self._blobs.delete("snapshots", space.snapshot)
                    raise DeepTagError("its snapshot does not match its checksum")
                return VectorIndex.read(path), space.snapshot_change
        except (DeepTagError, OSError, RuntimeError) as error:
            log.warning("rebuilding index %s from the catalogue: %s", space.id, error)
            return None

    def _save(self, space_id: int, follower: _Follower, index: "VectorIndex") -> None:
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            path = Path(folder) / "index"
            with follower.lock.read_lock():
                index.write(path)
                change, saved = follower.change, follower.unsaved
            digest = file_digest(path)
            self._blobs.put_file("snapshots", path, digest)
        with self._catalogue.database.write() as connection:
            superseded = spaces.record_snapshot(connection, space_id, digest, change)
        follower.unsaved -= saved
        if superseded:
            self._blobs.delete("snapshots", superseded)

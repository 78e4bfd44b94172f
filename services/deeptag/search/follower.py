"""Keeps one space's index in step with the catalogue, of which it is only a cache."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import fasteners

from deeptag.core.arrays import Ids, Vectors
from deeptag.core.scope import ADMINISTRATOR
from deeptag.search.snapshots import Snapshots
from deeptag.storage import vectors
from deeptag.storage.catalogue import Catalogue, View
from deeptag.storage.spaces import Space

if TYPE_CHECKING:
    from deeptag.search.index import VectorIndex

# Below either of these, replaying the changes is as quick as reading a snapshot.
_VECTORS_WORTH_A_SNAPSHOT = 2000
_SHARE_WORTH_A_SNAPSHOT = 0.02


class Follower:
    def __init__(
        self, space: Space, catalogue: Catalogue, snapshots: Snapshots, checkpoint: Callable[[], None]
    ) -> None:
        """`checkpoint` raises once the process is stopping."""
        self.space = space
        self.change = -1
        self._catalogue = catalogue
        self._snapshots = snapshots
        self._checkpoint = checkpoint
        self._index: VectorIndex | None = None
        self._unsaved = 0
        self._lock = fasteners.ReaderWriterLock()

    def nearest(self, queries: Vectors, k: int, among: Sequence[int] | Ids | None) -> list[dict[int, float]]:
        with self._lock.read_lock():
            assert self._index is not None
            return self._index.nearest(queries, k, among)

    def catch_up(self, view: View) -> None:
        with self._lock.write_lock():
            if self._index is None and (snapshot := self._snapshots.load(self.space)):
                self._index, self.change = snapshot
            if self._index is None:
                self._index = self._built(vectors.for_index(view, self.space), self._checkpoint)
                self.change = view.last_change
            elif self.change < view.last_change:
                self._replay(self._index, view, self.change)
                self.change = view.last_change

    @property
    def is_large(self) -> bool:
        return self._index is not None and self._index.large is not None

    @property
    def can_improve(self) -> bool:
        large = None if self._index is None else self._index.large
        return large is not None and (large.can_improve or large.mostly_deleted)

    def improve(self) -> None:
        """Long work, which searches do not wait for."""
        while self.can_improve:
            assert self._index is not None and self._index.large is not None
            if self._index.large.mostly_deleted:
                self._start_afresh()
            elif self._index.large.improve(self._checkpoint):
                self._unsaved += len(self._index)

    def build_ahead(
        self, coming: Iterable[vectors.Block], checkpoint: Callable[[], None]
    ) -> Callable[[int], None]:
        """Long work too. Returns what puts the index to use, given the change that left the space just so."""
        return partial(self._switch_to, self._trained(self._built(coming, checkpoint), checkpoint))

    def save_if_worth_it(self) -> None:
        with self._lock.read_lock():
            index, change, saved = self._index, self.change, self._unsaved
            if index is None or saved < max(_VECTORS_WORTH_A_SNAPSHOT, _SHARE_WORTH_A_SNAPSHOT * len(index)):
                return
            write = index.writer()
        self._snapshots.save(self.space.id, write, change)
        self._unsaved -= saved

    def _start_afresh(self) -> None:
        with self._catalogue.view(ADMINISTRATOR, self.space.collection_id) as first:
            index = self._built(vectors.for_index(first, self.space), self._checkpoint)
        self._switch_to(self._trained(index, self._checkpoint), first.last_change)

    def _trained(self, index: "VectorIndex", checkpoint: Callable[[], None]) -> "VectorIndex":
        if index.large is not None:
            index.large.improve(checkpoint, in_company=True)
        return index

    def _switch_to(self, index: "VectorIndex", change: int) -> None:
        # A view that begins under the lock has every change that a waiting search may count on.
        with self._lock.write_lock(), self._catalogue.view(ADMINISTRATOR, self.space.collection_id) as view:
            self._replay(index, view, change)
            self._index, self.change = index, view.last_change
            self._unsaved += _VECTORS_WORTH_A_SNAPSHOT

    def _built(self, blocks: Iterable[vectors.Block], checkpoint: Callable[[], None]) -> "VectorIndex":
        # FAISS is imported on first use, since most commands never search.
        from deeptag.search.index import VectorIndex

        index = VectorIndex.empty(self.space.dimension, self._snapshots.scratch)
        self._add(index, blocks, checkpoint)
        return index

    def _replay(self, index: "VectorIndex", view: View, since: int) -> None:
        """It does no harm to do this again after it has failed halfway."""
        changed = view.changed_since(since, "embedded", "deleted")
        before = len(index)
        index.remove(changed)
        self._unsaved += before - len(index)
        self._add(index, vectors.for_index(view, self.space, changed), self._checkpoint)

    def _add(
        self, index: "VectorIndex", blocks: Iterable[vectors.Block], checkpoint: Callable[[], None]
    ) -> None:
        for block in blocks:
            index.add(block.image_ids, block.vectors)
            self._unsaved += len(block.image_ids)
            checkpoint()

"""The indexes of one process, and their upkeep in the background."""

import logging
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from deeptag.core.arrays import Ids, Vectors
from deeptag.core.errors import DeepTagError, NotFound, Unavailable, explained_error
from deeptag.core.scope import ADMINISTRATOR
from deeptag.search.follower import Follower
from deeptag.search.matches import Matches
from deeptag.search.sizes import EXACT_VECTORS
from deeptag.search.snapshots import Snapshots
from deeptag.storage import spaces, vectors
from deeptag.storage.blobs import BlobStore
from deeptag.storage.catalogue import Catalogue, View
from deeptag.storage.spaces import Space

# A collection that never comes to rest is tended in every so many rounds.
_ROUNDS_WITHOUT_REST = 60

log = logging.getLogger(__name__)


class Indexes:
    def __init__(self, catalogue: Catalogue, blobs: BlobStore, scratch: Path) -> None:
        self.matches = Matches()
        self._catalogue = catalogue
        self._snapshots = Snapshots(catalogue.database, blobs, scratch)
        self._followers: dict[int, Follower] = {}
        self._lock = threading.Lock()
        self._trainer = ThreadPoolExecutor(1, thread_name_prefix="index")
        self._training: dict[int, Future[None]] = {}
        self._saving = threading.Lock()
        self._closed = threading.Event()
        self._rounds = 0
        self._seen_at: dict[int, int] = {}
        self._tended_at: dict[int, int] = {}

    def nearest(
        self, view: View, space: Space, queries: Vectors, k: int, among: Sequence[int] | Ids | None = None
    ) -> list[dict[int, float]]:
        """Sees at least every change that the view sees."""
        return self._caught_up(view, space).nearest(queries, k, among)

    def prepare(self, view: View, space: Space) -> Future[None] | None:
        """Makes a large index ready ahead of its first search. None for a small one, which needs no time."""
        known = self._followers.get(space.id)
        if not ((known and known.is_large) or vectors.has_more_than(view, space, EXACT_VECTORS)):
            return None
        follower = self._caught_up(view, space)
        with self._lock:
            self._checkpoint()
            return self._trainer.submit(self._improve, follower)

    def build_ahead(
        self, view: View, space: Space, count: int, coming: Iterable[vectors.Block], given_up: threading.Event
    ) -> Future[Callable[[int], None] | None] | None:
        """For the first vectors of a space, if they are many. See `Follower.build_ahead`."""
        if count <= EXACT_VECTORS or vectors.has_more_than(view, space, 0):
            return None
        follower = self._followers.get(space.id) or self._follow(view, space)

        def checkpoint() -> None:
            self._checkpoint()
            if given_up.is_set():
                raise Unavailable("the index is no longer wanted")

        def build() -> Callable[[int], None] | None:
            # The usual way follows, and reports a fault that lasts.
            with suppress(Exception):
                return follower.build_ahead(coming, checkpoint)
            return None

        with self._lock:
            self._checkpoint()
            return self._trainer.submit(build)

    def tend(self) -> None:
        """Call every few seconds. Prepares and saves the large indexes of collections that have come to rest."""
        with self._catalogue.database.read() as connection:
            latest = vectors.last_changes(connection)
        overdue = self._rounds % _ROUNDS_WITHOUT_REST == 0
        before, self._seen_at, self._rounds = self._seen_at, latest, self._rounds + 1
        for collection_id, change in latest.items():
            if change != self._tended_at.get(collection_id) and (
                overdue or change == before.get(collection_id)
            ):
                # Noted first, so that a full disk is not tried again every few seconds.
                self._tended_at[collection_id] = change
                self._tend(collection_id)

    def save_snapshots(self) -> None:
        for follower in list(self._followers.values()):
            self._save(follower)

    def close(self) -> None:
        """Training is given up, and what there is gets saved."""
        with self._lock:
            self._closed.set()
        self._trainer.shutdown()
        self.save_snapshots()

    def _tend(self, collection_id: int) -> None:
        try:
            with self._catalogue.view(ADMINISTRATOR, collection_id) as view:
                self._forget_removed(view)
                ready = [space for space in spaces.spaces_of(view) if space.ready]
                pending = {space.id: self.prepare(view, space) for space in ready}
        except NotFound:
            return
        for space_id, training in pending.items():
            if training and (follower := self._followers.get(space_id)):
                training.result()
                self._save(follower)

    def _caught_up(self, view: View, space: Space) -> Follower:
        follower = self._followers.get(space.id) or self._follow(view, space)
        if follower.change < view.last_change:
            follower.catch_up(view)
            with self._lock:
                idle = space.id not in self._training or self._training[space.id].done()
                if idle and follower.can_improve and not self._closed.is_set():
                    self._training[space.id] = self._trainer.submit(self._improve, follower)
        return follower

    def _follow(self, view: View, space: Space) -> Follower:
        self._forget_removed(view)
        made = Follower(space, self._catalogue, self._snapshots, self._checkpoint)
        return self._followers.setdefault(space.id, made)

    def _forget_removed(self, view: View) -> None:
        for removed in spaces.removed(view.connection, list(self._followers)):
            self._followers.pop(removed, None)

    def _improve(self, follower: Follower) -> None:
        try:
            follower.improve()
        except Exception as error:
            if not self._closed.is_set():
                unexplained = explained_error(error) is None
                log.warning("index %s was not retrained: %s", follower.space.id, error, exc_info=unexplained)

    def _save(self, follower: Follower) -> None:
        try:
            with self._saving:
                follower.save_if_worth_it()
        except (DeepTagError, OSError) as error:
            log.warning("no snapshot of index %s was saved: %s", follower.space.id, error)

    def _checkpoint(self) -> None:
        if self._closed.is_set():
            raise Unavailable("the server is stopping")

"""Finding in the catalogue what webhooks have not been told. It holds across restarts, and for every replica."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from deeptag.core.duplicates import Pair
from deeptag.core.errors import NotFound
from deeptag.storage import standing, webhooks
from deeptag.storage.catalogue import Catalogue, View
from deeptag.storage.standing import Row
from deeptag.storage.tables import connections

# Working out the pairs takes longer the larger a collection is, and an import changes it all the time.
_REST_FOR_EACH_SECOND = 20


class Noticer:
    def __init__(self, catalogue: Catalogue, pairs_of: Callable[[View], Sequence[Pair]]) -> None:
        self._catalogue = catalogue
        self._pairs_of = pairs_of
        self._resting_until: dict[int, float] = {}

    def look(self) -> None:
        with self._catalogue.database.read() as connection:
            hooks = connection.execute(standing.active(connections.webhooks)).all()
        for hook in hooks:
            # It, or its collection, may be deleted at any moment.
            with suppress(NotFound):
                self._look_for(hook)

    def _look_for(self, hook: Row) -> None:
        scope = webhooks.listener(hook.include_restricted)
        with self._catalogue.view(scope, hook.collection_id) as view:
            any_jobs = "job.finished" in hook.events and webhooks.untold_jobs(view, hook)
            pairs = self._pairs(view, hook)
        if not any_jobs and pairs is None:
            return
        with self._catalogue.edit(scope, hook.collection_id, "read") as edit:
            hook = standing.get(edit, connections.webhooks, hook.id)
            if any_jobs:
                webhooks.queue_jobs(edit, hook)
            if pairs is not None:
                webhooks.queue_pairs(edit, hook.id, pairs, view.last_change)

    def _pairs(self, view: View, hook: Row) -> Sequence[Pair] | None:
        started = time.monotonic()
        wanted = "duplicates.found" in hook.events and view.last_change != hook.checked_change
        if not wanted or started < self._resting_until.get(hook.id, 0):
            return None
        pairs = self._pairs_of(view)
        self._resting_until[hook.id] = started + _REST_FOR_EACH_SECOND * (time.monotonic() - started)
        return pairs

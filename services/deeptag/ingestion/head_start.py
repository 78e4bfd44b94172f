"""Indexing the first vectors of a space from their file, while the catalogue is still storing them."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from threading import Event
from typing import Protocol

import numpy as np

from deeptag.core.geometry import usable
from deeptag.ingestion.vector_file import VectorFile
from deeptag.jobs.running import RunningJob
from deeptag.storage import tables, vectors
from deeptag.storage.catalogue import View
from deeptag.storage.spaces import Space
from deeptag.storage.statements import last_id

_NUMBERS_AT_ONCE = 1_000_000


class LocalIndexes(Protocol):
    """Those of a search service in the same process."""

    def prepare(self, view: View, space: Space) -> Future[None] | None: ...

    def build_ahead(
        self, view: View, space: Space, count: int, coming: Iterable[vectors.Block], given_up: Event
    ) -> Future[Callable[[int], None] | None] | None: ...


class HeadStart:
    """A bet that each usable row becomes an image with the next id. If it is lost, the index is built as usual."""

    def __init__(self, indexes: LocalIndexes, view: View, space: Space, file: VectorFile) -> None:
        self._since = view.last_change
        self._first_id = last_id(view.connection, tables.images) + 1
        self._given_up = Event()
        count, coming = len(file.filenames), self._blocks(file)
        self._building = indexes.build_ahead(view, space, count, coming, self._given_up)

    def collect(self, job: RunningJob, added: int) -> None:
        if self._building is None:
            return
        with job.view() as view:
            won = vectors.all_that_changed(view, self._since, range(self._first_id, self._first_id + added))
        if won and (switch := job.wait_for(self._building)):
            switch(view.last_change)

    def close(self) -> None:
        self._given_up.set()

    def _blocks(self, file: VectorFile) -> Iterator[vectors.Block]:
        next_id, step = self._first_id, _NUMBERS_AT_ONCE // file.vectors.shape[1]
        for start in range(0, len(file.filenames), step):
            block = file.rows(slice(start, start + step))
            if len(block := block[usable(block)]):
                yield vectors.Block(next_id + np.arange(len(block)), np.ones(len(block), np.int64), block)
                next_id += len(block)

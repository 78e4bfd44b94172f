"""A limit on how many callers do something at once. The rest are refused, not kept waiting."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from deeptag.core.errors import Overloaded


class Places:
    def __init__(self, count: int, refusal: str) -> None:
        self._free = threading.BoundedSemaphore(count)
        self._refusal = refusal

    @contextmanager
    def taken(self) -> Iterator[None]:
        if not self._free.acquire(blocking=False):
            raise Overloaded(self._refusal)
        try:
            yield
        finally:
            self._free.release()

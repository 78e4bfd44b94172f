"""Searches run a few at a time, in order of arrival.

Dozens at once spend most of their time handing Python's lock to each other, and keep it from uploads and jobs.
"""

import os
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

_AT_ONCE = max((os.cpu_count() or 1) // 2, 2)
# One that takes longer is waiting for a worker, a disk or an index, and the next goes ahead.
_LONGEST_TURN_SECONDS = 0.01


class _Turn:
    def __init__(self) -> None:
        self.begun, self.ended = threading.Event(), threading.Event()


class Turns:
    def __init__(self) -> None:
        self._latest: deque[_Turn] = deque()
        self._lock = threading.Lock()

    @contextmanager
    def taken(self) -> Iterator[None]:
        turn = _Turn()
        with self._lock:
            before = self._latest.popleft() if len(self._latest) == _AT_ONCE else None
            self._latest.append(turn)
        if before and not before.ended.is_set():
            before.begun.wait()
            before.ended.wait(_LONGEST_TURN_SECONDS)
        turn.begun.set()
        try:
            yield
        finally:
            turn.ended.set()

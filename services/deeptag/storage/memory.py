"""What a process remembers between requests. A key must name all that its value depends on."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Memory(Generic[Value]):
    """The values that were used last. Threads share them, so nothing may change one."""

    def __init__(self, room: int) -> None:
        """For values whose sizes add up to `room`, and always for the newest."""
        self._room = room
        self._values: OrderedDict[Hashable, tuple[Value, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Value | None:
        with self._lock:
            if key not in self._values:
                return None
            self._values.move_to_end(key)
            return self._values[key][0]

    def put(self, key: Hashable, value: Value, size: int = 1) -> Value:
        with self._lock:
            self._drop(key)
            while self._values and self._room < size:
                self._drop(next(iter(self._values)))
            self._values[key] = value, size
            self._room -= size
        return value

    def of(self, key: Hashable, make: Callable[[], Value]) -> Value:
        known = self.get(key)
        return self.put(key, make()) if known is None else known

    def forget(self, key: Hashable) -> None:
        with self._lock:
            self._drop(key)

    def _drop(self, key: Hashable) -> None:
        if key in self._values:
            self._room += self._values.pop(key)[1]

"""A view of a file with some header fields changed, to steer a decoder round a fault of its own."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

Patches = Mapping[int, bytes]
"""The bytes to show at each offset."""


class PatchedFile(io.RawIOBase):
    """Read-only: the file itself never changes."""

    def __init__(self, path: Path, patches: Patches) -> None:
        self._file, self._patches = path.open("rb"), patches

    def readinto(self, buffer: Any) -> int:
        start = self._file.tell()
        count = self._file.readinto(buffer)
        for offset, patch in self._patches.items():
            first, last = max(offset, start), min(offset + len(patch), start + count)
            if first < last:
                buffer[first - start : last - start] = patch[first - offset : last - offset]
        return count

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        self._file.close()
        super().close()

"""ZIP archives that are sent as they are written."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

_UNSAFE_IN_A_NAME = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^\.')

_PIECE = 2**18

Entry = tuple[str, Iterable[bytes]]
"""A name and its content. A folder's name ends in a slash."""


def zip_chunks(entries: Iterable[Entry]) -> Iterator[bytes]:
    sink = _Sink()
    with zipfile.ZipFile(sink, "w") as archive:
        for name, chunks in entries:
            if name.endswith("/"):
                archive.mkdir(name, 0o755)
                continue
            with archive.open(name, "w", force_zip64=True) as entry:
                for chunk in chunks:
                    entry.write(chunk)
                    # Each piece that is sent has its own cost, whatever its size.
                    if sink.size >= _PIECE:
                        yield sink.drain()
    yield sink.drain()


def file_chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(2**20):
            yield chunk


def safe_name(name: str) -> str:
    """As one part of a path, on any system."""
    return _UNSAFE_IN_A_NAME.sub("_", name)


class _Sink(io.RawIOBase):
    """Cannot seek, which makes `zipfile` write an archive that can be sent as it grows."""

    def __init__(self) -> None:
        self._written: list[bytes] = []
        self.size = 0

    def write(self, data: Any) -> int:
        self._written.append(bytes(data))
        self.size += len(data)
        return len(data)

    def drain(self) -> bytes:
        written, self._written, self.size = self._written, [], 0
        return b"".join(written)

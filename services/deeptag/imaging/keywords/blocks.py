"""The places in a file that hold metadata, and changes to them."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import BinaryIO, Literal

from deeptag.core.fields import Item

BLOCK_BYTES = 64 * 2**20
BLOCKS = 8
PARTS = 1_000_000
"""Chunks or boxes in a file."""

Kind = Literal["xmp", "iptc", "photoshop"]
Rewrite = Callable[[Kind, bytes | None], bytes]
"""A block with the new keywords, from the one that the file has, if any."""


class Damaged(Exception):
    """A block cannot be read, or cannot be written into its file."""


@dataclass(frozen=True)
class Block:
    kind: Kind
    data: bytes


@dataclass(frozen=True, order=True)
class Splice:
    """Bytes that take the place of a stretch of the file, which may be empty."""

    start: int
    end: int
    data: bytes = b""


def read_at(file: BinaryIO, offset: int, length: int) -> bytes:
    if length > BLOCK_BYTES:
        raise Damaged(f"a block is larger than {BLOCK_BYTES // 2**20} MiB")
    file.seek(min(offset, size_of(file)))
    data = file.read(max(length, 0))
    if len(data) != length:
        raise Damaged("a block runs past the end of the file")
    return data


def at_most(count: int, parts: Iterable[Item]) -> Iterator[Item]:
    for number, part in enumerate(parts):
        if number == count:
            raise Damaged(f"it has more than {count:,} parts of one kind")
        yield part


def size_of(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size

"""A copy gets a new first directory at its end, so that no offset in the file has to change."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

from deeptag.imaging.keywords.blocks import (
    BLOCKS,
    Block,
    Damaged,
    Kind,
    Rewrite,
    Splice,
    at_most,
    read_at,
    size_of,
)

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

_KINDS: dict[int, Kind] = {700: "xmp", 33723: "iptc", 34377: "photoshop"}
_RESOURCES = 34377
_IPTC_RESOURCE = re.compile(rb"8BIM\x04[\x04\x25]")
_BYTE, _LONG = 1, 4
_TYPE_BYTES = {3: 2, _LONG: 4}


@dataclass(frozen=True)
class _Layout:
    offset: struct.Struct
    count: struct.Struct
    entry: struct.Struct
    """A tag, its type, its count, and its value or the offset of that."""


class _Directory:
    def __init__(self, file: BinaryIO) -> None:
        head = read_at(file, 0, 16)
        order = "<" if head.startswith(b"II") else ">"
        forms = ("Q", "Q", "HHQ8s") if b"+" in head[2:4] else ("I", "H", "HHI4s")
        self.layout = layout = _Layout(*(struct.Struct(order + form) for form in forms))
        (start,) = layout.offset.unpack_from(head, layout.offset.size)
        (count,) = layout.count.unpack(read_at(file, start, layout.count.size))
        table = read_at(file, start + layout.count.size, count * layout.entry.size)
        self.entries = list(layout.entry.iter_unpack(table))
        self.next = file.read(layout.offset.size).ljust(layout.offset.size, b"\0")

    def stretches(self) -> Iterator[tuple[int, int, int]]:
        """The tag, offset and length of each block. One that fits into its entry is too short to hold a keyword."""
        for tag, kind, count, value in self.entries:
            if tag in _KINDS and (length := count * _TYPE_BYTES.get(kind, 1)) > len(value):
                yield tag, self.layout.offset.unpack(value)[0], length


def blocks(file: BinaryIO) -> Iterator[Block]:
    faults = []
    for tag, offset, length in at_most(BLOCKS, _Directory(file).stretches()):
        try:
            yield Block(_KINDS[tag], read_at(file, offset, length))
        except Damaged as fault:
            faults.append(fault)
    if faults:
        raise faults[0]


def splices(file: BinaryIO, rewrite: Rewrite) -> list[Splice]:
    directory, size = _Directory(file), size_of(file)
    layout, stretches = directory.layout, list(at_most(BLOCKS, directory.stretches()))
    # Photoshop's resources need new records only if they have a copy of the old ones, or its digest.
    stretches = [
        one for one in stretches if one[0] != _RESOURCES or _IPTC_RESOURCE.search(read_at(file, *one[1:]))
    ]
    old = {700: None, 33723: None} | {tag: read_at(file, offset, length) for tag, offset, length in stretches}
    new = {tag: rewrite(_KINDS[tag], data) for tag, data in old.items()}
    if layout.offset.size == 4 and size + sum(map(len, new.values())) > 2**32 - 2**20:
        raise Damaged("the copy would pass the 4 GiB that TIFF allows")
    entries, tail = [entry for entry in directory.entries if entry[0] not in new], bytes(-size % 4)
    for tag, data in new.items():
        padded = data + bytes(-len(data) % 4)
        # By a custom that readers rely on, IPTC is declared as 32-bit numbers.
        kind, count = (_LONG, len(padded) // 4) if _KINDS[tag] == "iptc" else (_BYTE, len(data))
        entries.append((tag, kind, count, layout.offset.pack(size + len(tail))))
        tail += padded
    pointer = Splice(layout.offset.size, 2 * layout.offset.size, layout.offset.pack(size + len(tail)))
    tail += layout.count.pack(len(entries)) + b"".join(layout.entry.pack(*entry) for entry in sorted(entries))
    # The old blocks are wiped, or keywords that were removed would still travel with the copy.
    wiped = [Splice(offset, offset + length, bytes(length)) for _, offset, length in stretches]
    return [pointer, *wiped, Splice(size, size, tail + directory.next)]

import struct
from collections.abc import Iterator
from typing import BinaryIO

from deeptag.imaging.keywords.blocks import (
    PARTS,
    Block,
    Damaged,
    Kind,
    Rewrite,
    Splice,
    at_most,
    read_at,
    size_of,
)

_XMP = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
_KINDS: dict[bytes, Kind] = {
    _XMP: "xmp",
    bytes.fromhex("33c7a4d2b81d4723a0baf1a3e097ad38"): "iptc",
    bytes.fromhex("09a14e97c0b442e0bebf36df6f0ce36f"): "iptc",
}


def blocks(file: BinaryIO) -> Iterator[Block]:
    return (Block(_KINDS[uuid], data) for _, _, uuid, data in _found(file))


def splices(file: BinaryIO, rewrite: Rewrite) -> list[Splice]:
    starts = {name: start for name, start, _, _ in reversed(list(at_most(PARTS, _boxes(file))))}
    if b"ftbl" in starts or b"jp2c" not in starts:
        raise Damaged("its picture lies in fragments, which would move")
    found = list(_found(file))
    if not any(uuid == _XMP for _, _, uuid, _ in found):
        found.append((starts[b"jp2c"], starts[b"jp2c"], _XMP, b""))
    return [Splice(start, end, _box(uuid + rewrite(_KINDS[uuid], data))) for start, end, uuid, data in found]


def _found(file: BinaryIO) -> Iterator[tuple[int, int, bytes, bytes]]:
    for name, start, body, end in at_most(PARTS, _boxes(file)):
        if name == b"uuid" and (uuid := read_at(file, body, 16)) in _KINDS:
            yield start, end, uuid, read_at(file, body + 16, end - body - 16)


def _boxes(file: BinaryIO) -> Iterator[tuple[bytes, int, int, int]]:
    """Each one's type, and where it starts, its body starts and it ends."""
    start, size = 0, size_of(file)
    while start + 16 <= size:
        length, name, long_length = struct.unpack(">I4sQ", read_at(file, start, 16))
        body, length = (start + 16, long_length) if length == 1 else (start + 8, length or size - start)
        yield name, start, body, start + length
        start += max(length, 8)


def _box(body: bytes) -> bytes:
    return struct.pack(">I", len(body) + 8) + b"uuid" + body

import struct
from collections.abc import Iterator
from typing import BinaryIO

from deeptag.imaging.keywords.blocks import PARTS, Block, Damaged, Rewrite, Splice, at_most, read_at, size_of

_XMP = b"XMP "
_HAS_XMP, _HAS_ALPHA = 0x04, 0x10


def blocks(file: BinaryIO) -> Iterator[Block]:
    return (
        Block("xmp", read_at(file, at + 8, length))
        for name, at, length in at_most(PARTS, _chunks(file))
        if name == _XMP
    )


def splices(file: BinaryIO, rewrite: Rewrite) -> list[Splice]:
    if not (chunks := list(at_most(PARTS, _chunks(file)))):
        raise Damaged("it holds no chunk")
    packet = rewrite("xmp", next((block.data for block in blocks(file)), None))
    end = _end(*chunks[-1][1:])
    made = [_announcement(file), Splice(end, end, _chunk(_XMP, packet))]
    made += [Splice(at, _end(at, length)) for name, at, length in chunks if name == _XMP]
    growth = sum(len(splice.data) - (splice.end - splice.start) for splice in made)
    return [Splice(4, 8, struct.pack("<I", end + growth - 8)), *made]


def _announcement(file: BinaryIO) -> Splice:
    """Metadata needs the extended header, which repeats the picture's size."""
    name, head = read_at(file, 12, 4), read_at(file, 20, 10)
    if name == b"VP8X":
        return Splice(20, 21, bytes([head[0] | _HAS_XMP]))
    if name == b"VP8L":
        bits = int.from_bytes(head[1:5], "little")
        last, flags = [bits & 0x3FFF, bits >> 14 & 0x3FFF], _HAS_ALPHA * (bits >> 28 & 1)
    else:
        last, flags = [(side - 1) & 0x3FFF for side in struct.unpack("<HH", head[6:])], 0
    sides = b"".join(side.to_bytes(3, "little") for side in last)
    return Splice(12, 12, _chunk(b"VP8X", struct.pack("<I", flags | _HAS_XMP) + sides))


def _chunks(file: BinaryIO) -> Iterator[tuple[bytes, int, int]]:
    at, size = 12, min(size_of(file), 8 + int.from_bytes(read_at(file, 4, 4), "little"))
    while at + 8 <= size:
        name, length = struct.unpack("<4sI", read_at(file, at, 8))
        yield name, at, length
        at = _end(at, length)


def _end(at: int, length: int) -> int:
    return at + 8 + length + length % 2


def _chunk(name: bytes, data: bytes) -> bytes:
    return name + struct.pack("<I", len(data)) + data + bytes(len(data) % 2)

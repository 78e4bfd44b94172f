import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from deeptag.imaging.keywords.blocks import (
    BLOCK_BYTES,
    BLOCKS,
    PARTS,
    Block,
    Damaged,
    Kind,
    Rewrite,
    Splice,
    at_most,
    read_at,
)

_XMP = b"XML:com.adobe.xmp"
_HEADER_END = 33
# ImageMagick's and Exiv2's way to carry a block: in hexadecimal, below a name and a length.
_PROFILES: dict[bytes, Kind] = {
    b"Raw profile type xmp": "xmp",
    b"Raw profile type iptc": "photoshop",
    b"Raw profile type 8bim": "photoshop",
}


def blocks(file: BinaryIO) -> Iterator[Block]:
    return (block for _, _, block in at_most(BLOCKS, _found(file)))


def splices(file: BinaryIO, rewrite: Rewrite) -> list[Splice]:
    found = list(at_most(BLOCKS, _found(file)))
    made = [
        Splice(start, end, _chunk(block.kind, rewrite(block.kind, block.data))) for start, end, block in found
    ]
    if not any(block.kind == "xmp" for _, _, block in found):
        made.append(Splice(_HEADER_END, _HEADER_END, _chunk("xmp", rewrite("xmp", None))))
    return made


def _found(file: BinaryIO) -> Iterator[tuple[int, int, Block]]:
    for chunk, start, length in at_most(PARTS, _chunks(file)):
        if chunk in (b"iTXt", b"zTXt", b"tEXt"):
            name, _, rest = read_at(file, start + 8, length).partition(b"\0")
            if name == _XMP or name in _PROFILES:
                yield start, start + 12 + length, _block(name, chunk, rest)


def _chunks(file: BinaryIO) -> Iterator[tuple[bytes, int, int]]:
    file.seek(start := 8)
    while len(head := file.read(8)) == 8 and head[4:] != b"IEND":
        yield head[4:], start, (length := int.from_bytes(head[:4]))
        file.seek(start := start + 12 + length)


def _block(name: bytes, chunk: bytes, rest: bytes) -> Block:
    try:
        text = _text(chunk, rest)
        if name == _XMP:
            return Block("xmp", text)
        data = bytes.fromhex(text.strip().split(b"\n", 2)[-1].decode())
    except (zlib.error, ValueError):
        raise Damaged(f"the chunk '{name.decode()}' cannot be unpacked") from None
    return Block("iptc" if data.startswith(b"\x1c") else _PROFILES[name], data)


def _text(chunk: bytes, rest: bytes) -> bytes:
    if chunk == b"tEXt":
        return rest
    text = rest[1:] if chunk == b"zTXt" else rest[2:].split(b"\0", 2)[-1]
    is_packed = chunk == b"zTXt" or rest.startswith(b"\1")
    return zlib.decompressobj().decompress(text, BLOCK_BYTES) if is_packed else text


def _chunk(kind: Kind, data: bytes) -> bytes:
    if kind == "xmp":
        body = b"iTXt" + _XMP + bytes(5) + data
    else:
        profile = f"\niptc\n{len(data):8}\n{data.hex(chr(10), -36)}\n"
        body = b"zTXtRaw profile type iptc\0\0" + zlib.compress(profile.encode())
    return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

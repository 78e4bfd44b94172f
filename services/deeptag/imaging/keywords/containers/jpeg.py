import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

from deeptag.imaging.keywords import xmp
from deeptag.imaging.keywords.blocks import Block, Damaged, Rewrite, Splice

_XMP = b"\xe1http://ns.adobe.com/xap/1.0/\0"
_EXTENDED_XMP = b"\xe1http://ns.adobe.com/xmp/extension/\0"
_PHOTOSHOP = b"\xedPhotoshop 3.0\0"
_LEADING = (b"\xe0", b"\xe1Exif")
_OTHER_PICTURES = b"\xe2MPF\0"
_SEGMENT_BYTES = 65_533
_SEGMENTS = 10_000


@dataclass(frozen=True)
class _Segment:
    start: int
    end: int
    content: bytes
    """The marker's byte, then the payload."""


def blocks(file: BinaryIO) -> Iterator[Block]:
    segments = list(_segments(file))
    for packet in (*_payloads(segments, _XMP), *_extended(segments)):
        yield Block("xmp", packet)
    yield Block("photoshop", b"".join(_payloads(segments, _PHOTOSHOP)))


def splices(file: BinaryIO, rewrite: Rewrite) -> list[Splice]:
    segments = list(_segments(file))
    packets, overflow = _payloads(segments, _XMP), xmp.Properties(list)
    for extension in _extended(segments):
        xmp.read(extension, overflow)
    packet = rewrite("xmp", next(iter(packets), None))
    if overflow or len(packets) > 1 or len(_XMP) + len(packet) > _SEGMENT_BYTES:
        raise Damaged("its XMP does not fit one JPEG segment")
    resources = rewrite("photoshop", b"".join(_payloads(segments, _PHOTOSHOP)))
    step = _SEGMENT_BYTES - len(_PHOTOSHOP)
    added = [
        _XMP + packet,
        *(_PHOTOSHOP + resources[at : at + step] for at in range(0, len(resources), step)),
    ]
    place = next((segment.start for segment in segments if not segment.content.startswith(_LEADING)), 2)
    return [Splice(place, place, b"".join(map(_packed, added))), *_removals(segments)]


def _removals(segments: list[_Segment]) -> Iterator[Splice]:
    """An MPO counts the way to its other pictures from its index, so what follows that keeps its length."""
    pinned = False
    for segment in segments:
        pinned |= segment.content.startswith(_OTHER_PICTURES)
        if segment.content.startswith((_XMP, _PHOTOSHOP)):
            blank = _packed(b"\xef".ljust(len(segment.content), b"\0"))
            yield Splice(segment.start, segment.end, blank if pinned else b"")


def _segments(file: BinaryIO) -> Iterator[_Segment]:
    """Up to the picture. Like a decoder, it passes over stray bytes between them."""
    file.seek(2)
    for _ in range(_SEGMENTS):
        start, head = file.tell(), file.read(4)
        if len(head) < 4 or head[:2] in (b"\xff\xda", b"\xff\xd9"):
            return
        if head[0] != 0xFF or head[1] in (0, 0xFF):
            file.seek(start + 1)
            continue
        payload = file.read(max(int.from_bytes(head[2:]) - 2, 0))
        yield _Segment(start, file.tell(), head[1:2] + payload)
    raise Damaged(f"it has more than {_SEGMENTS:,} segments")


def _payloads(segments: list[_Segment], name: bytes) -> list[bytes]:
    return [segment.content[len(name) :] for segment in segments if segment.content.startswith(name)]


def _extended(segments: list[_Segment]) -> list[bytes]:
    """Each piece begins with its packet's digest, the packet's length and its own offset."""
    pieces = defaultdict(list)
    for payload in sorted(_payloads(segments, _EXTENDED_XMP)):
        pieces[payload[:32]].append(payload[40:])
    return [b"".join(packet) for packet in pieces.values()]


def _packed(content: bytes) -> bytes:
    return b"\xff" + content[:1] + struct.pack(">H", len(content) + 1) + content[1:]

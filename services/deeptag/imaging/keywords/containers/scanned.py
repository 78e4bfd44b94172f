"""HEIC, AVIF, GIF and RAW that is not TIFF: packets are found by their text, as the XMP standard provides."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from deeptag.imaging.keywords.blocks import Block, Damaged, Rewrite, Splice

_START, _END = b"<x:xmpmeta", b"</x:xmpmeta>"
_WINDOW = 4 * 2**20
_PACKETS = 64


def blocks(file: BinaryIO) -> Iterator[Block]:
    for start in _starts(file):
        file.seek(start)
        packet, end, _ = file.read(_WINDOW).partition(_END)
        yield Block("xmp", packet + end)


def splices(file: BinaryIO, rewrite: Rewrite) -> list[Splice]:
    raise Damaged("this format is not written into")


def _starts(file: BinaryIO) -> list[int]:
    starts: list[int] = []
    file.seek(offset := 0)
    while len(starts) < _PACKETS and (window := file.read(_WINDOW + len(_START) - 1)):
        starts += (offset + found.start() for found in re.finditer(_START, window))
        file.seek(offset := offset + _WINDOW)
    return starts[:_PACKETS]

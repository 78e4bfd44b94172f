"""Where each format keeps its metadata. A module finds the blocks, and says how a copy gets new ones."""

from collections.abc import Iterator
from typing import BinaryIO, Protocol

from deeptag.imaging.formats import SIGNATURE_BYTES, format_of
from deeptag.imaging.keywords.blocks import Block, Rewrite, Splice
from deeptag.imaging.keywords.containers import jp2, jpeg, png, scanned, tiff, webp


class Container(Protocol):
    def blocks(self, file: BinaryIO) -> Iterator[Block]: ...

    def splices(self, file: BinaryIO, rewrite: Rewrite) -> list[Splice]: ...


_BY_TYPE: dict[str, Container] = {"image/jpeg": jpeg, "image/png": png, "image/jp2": jp2, "image/webp": webp}
_WITHOUT_METADATA = ("image/bmp", "image/j2c")


def container_of(file: BinaryIO) -> Container | None:
    start = file.read(SIGNATURE_BYTES)
    known = format_of(start)
    if known is None or known.media_type in _WITHOUT_METADATA:
        return None
    return tiff if start.startswith(tiff.SIGNATURES) else _BY_TYPE.get(known.media_type, scanned)

"""A copy of a file with other keywords. Its picture and its other metadata are carried over byte for byte."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

from deeptag.imaging.keywords import iptc, xmp
from deeptag.imaging.keywords.blocks import Damaged, Kind, Splice, size_of
from deeptag.imaging.keywords.containers import container_of

_CHUNK = 2**20


def splices_for(path: Path, tag_paths: Sequence[str]) -> list[Splice]:
    """Raises `Damaged` rather than make a copy that would lose something."""

    def rewrite(kind: Kind, old: bytes | None) -> bytes:
        if kind == "xmp":
            return xmp.with_keywords(old, tag_paths)
        write = iptc.with_keywords if kind == "iptc" else iptc.resources_with_keywords
        return write(old, xmp.names_of(tag_paths))

    with path.open("rb") as file:
        if not (container := container_of(file)):
            raise Damaged("this format has no place for keywords")
        splices = sorted(container.splices(file, rewrite))
        ends = [*splices, Splice(size_of(file), size_of(file))]
    if any(first.end > second.start for first, second in pairwise(ends)):
        raise Damaged("its metadata overlaps, or runs past the end of the file")
    return splices


def copy_of(path: Path, splices: Sequence[Splice]) -> Iterator[bytes]:
    with path.open("rb") as file:
        for splice in splices:
            yield from _until(file, splice.start)
            yield splice.data
            file.seek(splice.end)
        yield from _until(file, size_of(file))


def _until(file: BinaryIO, end: int) -> Iterator[bytes]:
    while chunk := file.read(min(_CHUNK, end - file.tell())):
        yield chunk

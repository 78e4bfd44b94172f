"""JPEG 2000, decoded by OpenJPEG through Pillow at the smallest resolution level that will do."""

import io
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image
from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

from deeptag.core.box import Box
from deeptag.imaging.depth import to_eight_bits
from deeptag.imaging.readers.patched import PatchedFile, Patches
from deeptag.imaging.readers.pillow import raster_of
from deeptag.imaging.source import Raster, Samples, Source, Truncated, halvings

_START, _SIZE, _CODING_STYLE, _START_OF_TILE = b"\xff\x4f", 0xFF51, 0xFF52, 0xFF90
_ICC_METHODS = (2, 3)


class Jpeg2000Source(Source):
    def __init__(self, path: Path) -> None:
        self._path = path
        self._profile: bytes | None = None
        self._levels = self._bits = 0
        self._deep_components: dict[int, bytes] = {}
        with path.open("rb") as file:
            self.size = Jpeg2KImageFile(file).size
            file.seek(0)
            if file.read(2) != _START:
                self._read_boxes(file)
            self._read_main_header(file)

    def read(self, box: Box, shrink: float) -> Raster:
        level = halvings(min(shrink, *self.size), self._levels)
        image = self._decode(level, {})
        if self._deep_components and image.mode != "I;16":
            image = self._mend_highlights(image, level)
            if self._is_twelve_bits_in_sixteen(image):
                return Raster(self._decode_at_full_depth(), "RGB", self._profile)
        return raster_of(image, self._profile, 1 << level)

    def _decode(self, level: int, patches: Patches) -> Image.Image:
        with io.BufferedReader(PatchedFile(self._path, patches)) as file:
            image = Jpeg2KImageFile(file)
            # Pillow's own `reduce` rounds the size to nearest where the standard rounds up, and then fails.
            image._size = width, height = -(-image.width >> level), -(-image.height >> level)
            tile = image.tile[0]
            assert isinstance(tile.args, tuple)
            image.tile = [
                tile._replace(extents=(0, 0, width, height), args=(tile.args[0], level, *tile.args[2:]))
            ]
            image.load()
            return image

    def _mend_highlights(self, image: Image.Image, level: int) -> Image.Image:
        """Pillow rounds the top of a deep sample's range up to 256, which wraps: white comes out black.

        Decoded again with 8 bits declared, each sample is at least on the right side of mid-grey.
        """
        samples = np.array(image)
        if samples.all():
            return image
        bright = np.asarray(self._decode(level, self._deep_components)) > 127
        samples[bright & (samples == 0)] = 255
        return Image.frombytes(image.mode, image.size, samples.tobytes())

    def _is_twelve_bits_in_sixteen(self, image: Image.Image) -> bool:
        return (
            self._bits == 16 and image.mode == "RGB" and bool(np.asarray(image).max() < 32)
        )  # 16, and ringing

    def _decode_at_full_depth(self) -> Samples:
        """Pillow keeps only a colour sample's top 8 bits. OpenCV keeps all, but has no reduced levels."""
        from deeptag.imaging.opencv import cv2

        samples = cv2.imdecode(np.fromfile(self._path, np.uint8), cv2.IMREAD_UNCHANGED)
        return to_eight_bits(np.asarray(samples, np.uint16)[..., ::-1])

    def _read_boxes(self, file: BinaryIO) -> None:
        """Find the profile, which Pillow does not report, and stop inside the codestream."""
        file.seek(0)
        while True:
            length, kind = struct.unpack(">I4s", _take(file, 8))
            length = struct.unpack(">Q", _take(file, 8))[0] - 16 if length == 1 else length - 8
            if kind == b"jp2c":
                file.seek(len(_START), io.SEEK_CUR)
                return
            if length < 0:
                raise ValueError("no codestream")
            if kind == b"colr":
                colour = _take(file, length)
                self._profile = self._profile or (colour[3:] if colour[0] in _ICC_METHODS else None)
            elif kind != b"jp2h":  # whose content is more boxes
                file.seek(length, io.SEEK_CUR)

    def _read_main_header(self, file: BinaryIO) -> None:
        displaced = False  # Pillow fails to reduce a picture that does not start at its grid's origin
        for marker, offset, segment in _segments(file):
            if marker == _CODING_STYLE and not displaced:
                self._levels = segment[5]
            elif marker == _SIZE:
                displaced, self._bits = any(segment[10:18]), (segment[36] & 0x7F) + 1
                depths = {offset + index: segment[index] for index in range(36, len(segment), 3)}
                self._deep_components = {
                    at: bytes([depth & 0x80 | 7]) for at, depth in depths.items() if depth & 0x7F > 7
                }


def _segments(file: BinaryIO) -> Iterator[tuple[int, int, bytes]]:
    while True:
        marker, length = struct.unpack(">HH", _take(file, 4))
        if marker == _START_OF_TILE or length < 2:
            return
        yield marker, file.tell(), _take(file, length - 2)


def _take(file: BinaryIO, count: int) -> bytes:
    if len(data := file.read(count)) < count:
        raise Truncated
    return data

"""JPEG, and the first picture of an MPO: the header by Pillow, the pixels by libjpeg-turbo."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from pathlib import Path

import numpy as np
import simplejpeg  # type: ignore[import-untyped]
from PIL.JpegImagePlugin import JpegImageFile

from deeptag.core.box import Box
from deeptag.imaging.readers.pillow import orientation_of, raster_of
from deeptag.imaging.source import Raster, Source, Truncated, halvings

_START_OF_SCAN, _END_OF_IMAGE = b"\xff\xda", b"\xff\xd9"
_MOST_PIXELS_HELD = 64_000_000
_MOST_PICTURE_MISSING = 0.001
_FEW_BYTES = bytes(32)


class JpegSource(Source):
    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            self._header = JpegImageFile(file)
            self._first_scan = file.tell()
        self.size, self.orientation = self._header.size, orientation_of(self._header)

    def read(self, box: Box, shrink: float) -> Raster:
        step = 1 << halvings(min(shrink, *self.size), most=3)
        if step < 8 and self.size[0] * self.size[1] > _MOST_PIXELS_HELD * step**2:
            return self._streamed().read(box, shrink)
        return self._decode(step)

    def strips(self, edges: Sequence[int]) -> Iterator[Raster]:
        if self.size[0] * self.size[1] > _MOST_PIXELS_HELD:
            return self._streamed().strips(edges)
        return super().strips(edges)

    def _streamed(self) -> Source:
        from deeptag.imaging.readers.vips import VipsSource

        self._decode(8)  # so that a truncated file is judged as it is everywhere else
        return VipsSource(self._path, "jpegload_source", fail_on="none")

    def _decode(self, step: int) -> Raster:
        data = self._path.read_bytes()
        try:
            return self._decode_strictly(data, step)
        except ValueError as complaint:
            unfinished = _ran_out(complaint) or data.find(_END_OF_IMAGE, self._first_scan) < 0
        data = data.rstrip(b"\0")  # an interrupted copy leaves zeros
        if unfinished and self._lacks_picture(data):
            raise Truncated
        return self._decode_leniently(data, step)

    def _decode_strictly(self, data: bytes, step: int) -> Raster:
        """The quickest decoder, and the only one that reports flaws rather than painting over them."""
        width, height = (-(-side // step) if step > 1 else 0 for side in self.size)
        grey, inks = self._header.mode == "L", self._header.mode == "CMYK"
        space = "GRAY" if grey else self._header.mode
        samples = simplejpeg.decode_jpeg(data, space, min_width=width, min_height=height)
        profile = self._header.info.get("icc_profile")
        if inks:  # Adobe stores them inverted, and other writers follow
            return Raster(~samples, "CMYK", profile, (step, step))
        return Raster(samples, "L" if grey else "RGB", profile, (step, step))

    def _decode_leniently(self, data: bytes, step: int) -> Raster:
        image = JpegImageFile(BytesIO(data + _END_OF_IMAGE))
        image.draft(None, (max(1, image.width // step), max(1, image.height // step)))
        return raster_of(image, image.info.get("icc_profile"), round(max(self.size) / max(image.size)))

    def _lacks_picture(self, data: bytes) -> bool:
        if self._header.info.get("progressive"):
            return not _ends_in_a_final_scan(data) or _ran_out(self._complaint(data + _FEW_BYTES))
        if self._complaint(data) is None:
            return False
        # The decoder leaves the blocks that it has no data for mid-grey, in rows that are two blocks high.
        blocks = self._decode_leniently(data, 8).samples
        painted = np.flatnonzero((np.abs(blocks[-1] - np.int16(128)) > 1).any(axis=1))
        missing = 2 * (blocks.shape[1] - 1 - painted[-1]) if painted.size else np.inf
        return bool(missing > _MOST_PICTURE_MISSING * blocks.shape[0] * blocks.shape[1])

    def _complaint(self, data: bytes) -> ValueError | None:
        try:
            self._decode_strictly(data + _END_OF_IMAGE, 8)
        except ValueError as complaint:
            return complaint
        return None


def _ran_out(complaint: ValueError | None) -> bool:
    return "premature end" in str(complaint).lower()


def _ends_in_a_final_scan(data: bytes) -> bool:
    """Whether the last scan begun carries the lowest bit of the finest detail."""
    scan = data.rindex(_START_OF_SCAN) + len(_START_OF_SCAN)
    end = scan + int.from_bytes(data[scan : scan + 2])
    return end <= len(data) and data[end - 2] == 63 and data[end - 1] & 0x0F == 0

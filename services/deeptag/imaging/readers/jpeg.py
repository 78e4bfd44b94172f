"""JPEG, and the first picture of an MPO: the header by Pillow, the pixels by libjpeg-turbo."""

from pathlib import Path

import numpy as np
import simplejpeg
from PIL.JpegImagePlugin import JpegImageFile

from deeptag.core.box import Box
from deeptag.imaging.readers.pillow import orientation_of
from deeptag.imaging.source import Mode, Raster, Samples, Source, Truncated, halvings

_MODES: dict[str, tuple[Mode, str]] = {"L": ("L", "GRAY"), "RGB": ("RGB", "RGB"), "CMYK": ("CMYK", "CMYK")}
_START_OF_SCAN, _END_OF_IMAGE = b"\xff\xda", b"\xff\xd9"


class JpegSource(Source):
    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            self._header = JpegImageFile(file)
            self.size, self.orientation = self._header.size, orientation_of(self._header)
        self._mode, self._colorspace = _MODES[self._header.mode]

    def read(self, box: Box, shrink: float) -> Raster:
        step = 1 << halvings(min(shrink, *self.size), most=3)
        data = self._path.read_bytes()
        try:
            samples = self._decode(data, step, strict=True)
        except ValueError as complaint:
            samples = self._decode_flawed(data, step, str(complaint))
        if self._mode == "CMYK":
            np.invert(samples, out=samples)  # Adobe stores inks inverted, and other writers follow
        return Raster(samples, self._mode, self._header.info.get("icc_profile"), (step, step))

    def _decode(self, data: bytes, step: int, *, strict: bool) -> Samples:
        width, height = (-(-side // step) for side in self.size)
        return np.asarray(
            simplejpeg.decode_jpeg(data, self._colorspace, min_width=width, min_height=height, strict=strict)
        )

    def _decode_flawed(self, data: bytes, step: int, complaint: str) -> Samples:
        if "premature" in complaint.lower():
            raise Truncated
        return self._decode(data, step, strict=False)

"""Camera RAW and DNG, developed by LibRaw with the camera's white balance."""

from io import BytesIO
from pathlib import Path

import rawpy
from threadpoolctl import threadpool_limits

from deeptag.core.box import Box
from deeptag.imaging.formats import RAW, Format
from deeptag.imaging.source import Raster, Source, Truncated

_ORIENTATION_OF_FLIP = (1, 2, 4, 3, 5, 8, 6, 7)
_SRGB_CURVE = (2.4, 12.92)


class RawSource(Source):
    def __init__(self, path: Path, known: Format = RAW) -> None:
        self.format = known
        self._raw = rawpy.imread(BytesIO(path.read_bytes()))  # LibRaw takes only UTF-8 names
        sizes = self._raw.sizes
        self.size = (
            round(sizes.width * max(sizes.pixel_aspect, 1)),
            round(sizes.height / min(sizes.pixel_aspect, 1)),
        )
        self.orientation = _ORIENTATION_OF_FLIP[sizes.flip % 8]

    def read(self, box: Box, shrink: float) -> Raster:
        try:
            with self._raw, threadpool_limits(1, "openmp"):
                samples = self._raw.postprocess(
                    half_size=shrink >= 2, use_camera_wb=True, gamma=_SRGB_CURVE, user_flip=0
                )
        except rawpy.LibRawIOError as error:
            raise Truncated from error
        return Raster(samples, "RGB", step=(self.size[0] / samples.shape[1], self.size[1] / samples.shape[0]))

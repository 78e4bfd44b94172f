"""HEIC, through libheif, which turns the picture upright itself."""

from pathlib import Path

import pillow_heif

from deeptag.core.box import Box
from deeptag.imaging.readers.pillow import raster_of
from deeptag.imaging.source import Raster, Source

pillow_heif.options.DECODE_THREADS = 1


class HeicSource(Source):
    def __init__(self, path: Path) -> None:
        self._file = pillow_heif.open_heif(path.read_bytes())
        self.size = self._file.size

    def read(self, box: Box, shrink: float) -> Raster:
        return raster_of(self._file.to_pillow(), self._file.info.get("icc_profile"))

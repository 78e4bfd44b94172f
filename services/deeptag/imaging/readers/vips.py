"""The formats that libvips streams, holding only some rows at a time."""

from pathlib import Path

import pyvips

from deeptag.core.box import Box
from deeptag.imaging.source import Raster, Source

pyvips.concurrency_set(1)
pyvips.cache_set_max(0)


class VipsSource(Source):
    def __init__(self, path: Path, loader: str) -> None:
        self._path, self._loader = path, loader
        header = self._load()
        self.size = header.width, header.height
        self.orientation = header.get("orientation") if header.get_typeof("orientation") else 1

    def read(self, box: Box, shrink: float) -> Raster:
        image = self._load().colourspace("srgb")
        if image.hasalpha():
            image = image.flatten(background=255)
        n = int(shrink)
        return Raster(image.shrink(n, n, ceil=True).numpy(), "RGB", None, (n, n))

    def _load(self, **options: float) -> pyvips.Image:
        with self._path.open("rb") as file:
            source = pyvips.Source.new_from_descriptor(file.fileno())
        return getattr(pyvips.Image, self._loader)(source, access="sequential", fail_on="error", **options)


def open_png(path: Path) -> Source:
    return VipsSource(path, "pngload_source")


def WebpSource(path: Path) -> Source:
    return VipsSource(path, "webpload_source")

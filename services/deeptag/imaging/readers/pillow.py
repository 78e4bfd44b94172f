"""The formats that Pillow decodes whole."""

from pathlib import Path

import numpy as np
from PIL import ExifTags, Image
from PIL.ImageFile import ImageFile

from deeptag.core.box import Box
from deeptag.imaging.depth import to_eight_bits
from deeptag.imaging.source import Mode, Raster, Source

# The caller's limit is checked instead, against every format's header.
Image.MAX_IMAGE_PIXELS = None

_MODES: dict[str, Mode] = {"1": "L", "L": "L", "LA": "L", "CMYK": "CMYK"}


class PillowSource(Source):
    def __init__(self, path: Path, plugin: type[ImageFile]) -> None:
        self._path, self._plugin = path, plugin
        with plugin(path) as image:
            self.size, self.orientation = image.size, orientation_of(image)

    def read(self, box: Box, shrink: float) -> Raster:
        with self._plugin(self._path) as image:
            return raster_of(image, image.info.get("icc_profile"))


def open_avif(path: Path) -> Source:
    from PIL import AvifImagePlugin

    AvifImagePlugin.DEFAULT_MAX_THREADS = 1
    return PillowSource(path, AvifImagePlugin.AvifImageFile)


def open_bmp(path: Path) -> Source:
    from PIL.BmpImagePlugin import BmpImageFile

    return PillowSource(path, BmpImageFile)


def open_gif(path: Path) -> Source:
    from PIL.GifImagePlugin import GifImageFile

    return PillowSource(path, GifImageFile)


def orientation_of(image: Image.Image) -> int:
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # damaged EXIF raises many types, and does no harm to the picture
        return 1


def raster_of(image: Image.Image, profile: bytes | None, step: int = 1) -> Raster:
    if image.mode.startswith("I;16"):
        return Raster(np.atleast_3d(to_eight_bits(np.asarray(image))), "L", profile, (step, step))
    mode = _MODES.get(image.mode, "RGB")
    if image.has_transparency_data:
        layer = image.convert(mode + "A")
        image = Image.new(mode, image.size, "white")
        image.paste(layer, mask=layer)
    elif image.mode != mode:
        image = image.convert(mode)
    return Raster(np.atleast_3d(np.array(image)), mode, profile, (step, step))

"""The formats that libvips streams, holding only some rows at a time."""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyvips
from numpy.typing import NDArray

from deeptag.core.box import Box
from deeptag.imaging.colour import changes_colours, to_srgb
from deeptag.imaging.depth import white_level
from deeptag.imaging.source import Mode, Raster, Source

pyvips.concurrency_set(1)
pyvips.cache_set_max(0)
logging.getLogger("pyvips").setLevel(logging.ERROR)  # it warns of every private TIFF tag

_SCAN_ROWS = 64
_MODES: dict[int, Mode] = {1: "L", 3: "RGB", 4: "CMYK"}
_DTYPES = {
    **{"uchar": "u1", "ushort": "u2", "uint": "u4", "char": "i1", "short": "i2", "int": "i4"},
    **{"float": "f4", "double": "f8"},
}


def file_source(path: Path) -> pyvips.Source:
    """By descriptor, because libvips reads options out of a name that ends in brackets."""
    with path.open("rb") as file:
        return pyvips.Source.new_from_descriptor(file.fileno())


class VipsSource(Source):
    def __init__(self, path: Path, loader: str, fail_on: str = "error") -> None:
        self._path, self._loader, self._fail_on = path, loader, fail_on
        header = self._level(1)
        self.size = header.width, header.height
        self.orientation = header.get("orientation") if header.get_typeof("orientation") else 1
        self._profile = header.get("icc-profile-data") if header.get_typeof("icc-profile-data") else None

    def read(self, box: Box, shrink: float) -> Raster:
        level = self._level(shrink)
        step_x, step_y = self.size[0] / level.width, self.size[1] / level.height
        left, top = int(box.x / step_x), int(box.y / step_y)
        right = min(level.width, math.ceil((box.x + box.width) / step_x))
        bottom = min(level.height, math.ceil((box.y + box.height) / step_y))
        factor = max(1, int(shrink / max(step_x, step_y)))
        part, profile = self._develop(level.crop(left, top, right - left, bottom - top), shrink, factor)
        step, origin = (step_x * factor, step_y * factor), (left * step_x, top * step_y)
        return replace(_raster(part.numpy(), profile), step=step, origin=origin)

    def strips(self, edges: Sequence[int]) -> Iterator[Raster]:
        image, profile = self._develop(self._level(1), 1, 1)
        return (_raster(strip, profile) for strip in _fetch(image, edges))

    def _level(self, shrink: float) -> pyvips.Image:
        """A new stream of the smallest version on offer that is shrunk by no more than `shrink`."""
        return self._load(file_source(self._path))

    def _load(self, source: pyvips.Source, **options: float) -> pyvips.Image:
        return getattr(pyvips.Image, self._loader)(
            source, access="sequential", fail_on=self._fail_on, **options
        )

    def _has_alpha(self, image: pyvips.Image) -> bool:
        return bool(image.bands > _colour_bands(image))

    def _develop(self, image: pyvips.Image, shrink: float, factor: int) -> tuple[pyvips.Image, bytes | None]:
        """Opaque 8-bit samples, `factor` times smaller, and the profile that is left to apply to them."""
        if image.interpretation in ("lab", "labs"):
            lab = _shrunk(self._opaque(image, 32767 if image.format == "short" else 255), factor).colourspace(
                "lab"
            )
            return lab.icc_export(output_profile="srgb", intent="relative"), None
        if image.format == "uchar":
            return _shrunk(self._opaque(image, 255), factor), self._profile
        bands = _colour_bands(image)
        managed = changes_colours(_MODES[bands], self._profile)
        white = 65535 if managed and image.format == "ushort" else self._white_level(shrink, 0, bands)
        if white != 65535 and self._has_alpha(image):  # alpha may fill the 16 bits that the colours do not
            image = image[:bands].bandjoin(image[bands] * (white / self._white_level(shrink, bands, 1)))
        image = _shrunk(self._opaque(image, white), factor)
        if managed:  # at full depth, or the shadows of a linear or wide-gamut master would band
            return _deep_to_srgb(image, white, self._profile), None
        return image.linear(255 / white, 0.5, uchar=True), None

    def _opaque(self, image: pyvips.Image, white: float) -> pyvips.Image:
        bands = _colour_bands(image)
        if not self._has_alpha(image):
            return image if image.bands == bands else image.extract_band(0, n=bands)
        paper = {"cmyk": [0], "lab": [100, 0, 0], "labs": [32767, 0, 0]}.get(image.interpretation, [white])
        return image.extract_band(0, n=bands + 1).flatten(background=paper, max_alpha=white)

    def _white_level(self, shrink: float, first_band: int, bands: int) -> float:
        """Judged on the whole picture, so that a dark box of it stays dark."""
        image = self._level(shrink).extract_band(first_band, n=bands)
        return white_level(_fetch(image, [*range(0, image.height, _SCAN_ROWS), image.height]))


def open_png(path: Path) -> Source:
    return VipsSource(path, "pngload_source")


class WebpSource(VipsSource):
    def __init__(self, path: Path) -> None:
        super().__init__(path, "webpload_source")

    def _level(self, shrink: float) -> pyvips.Image:
        scale = 1 / int(min(shrink, *self.size)) if shrink >= 2 else 1
        return self._load(file_source(self._path), scale=scale)


def _colour_bands(image: pyvips.Image) -> int:
    if image.interpretation == "cmyk":
        return 4
    return 1 if image.bands < 3 or image.interpretation in ("b-w", "grey16") else 3


def _shrunk(image: pyvips.Image, factor: int) -> pyvips.Image:
    return image.shrink(factor, factor, ceil=True) if factor > 1 else image


def _deep_to_srgb(image: pyvips.Image, white: float, profile: bytes | None) -> pyvips.Image:
    image = (image * (65535 / white)).cast("ushort")
    if image.bands == 1:  # libvips would follow a grey profile's curve through too few points
        levels = np.arange(256, dtype=np.uint8)
        curve = to_srgb(levels.reshape(1, 256, 1), "L", profile)[0, :, 1]
        table = np.rint(np.interp(np.arange(65536) / 257, levels, curve)).astype(np.uint8)
        return image.maplut(pyvips.Image.new_from_array(table[None]))
    image = image.copy(interpretation="rgb16" if image.bands == 3 else "cmyk")
    image.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
    return image.icc_transform(
        "srgb", embedded=True, intent="relative", black_point_compensation=True, depth=8
    )


def _fetch(image: pyvips.Image, edges: Sequence[int]) -> Iterator[NDArray[np.generic]]:
    region = pyvips.Region.new(image)
    for top, bottom in pairwise(edges):
        rows = region.fetch(0, top, image.width, bottom - top)
        yield np.frombuffer(rows, _DTYPES[image.format]).reshape(bottom - top, image.width, image.bands)


def _raster(samples: NDArray[np.generic], profile: bytes | None) -> Raster:
    samples = np.atleast_3d(samples)
    return Raster(samples.view(np.uint8), _MODES[samples.shape[2]], profile)

"""TIFF: tifffile reads the tags, and they decide who reads the pixels."""

import logging
import struct
from pathlib import Path

import pyvips
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG, TiffFile, TiffPage

from deeptag.core.box import Box
from deeptag.imaging.formats import DNG, RAW
from deeptag.imaging.readers.patched import PatchedFile, Patches
from deeptag.imaging.readers.pillow import raster_of
from deeptag.imaging.readers.vips import VipsSource, file_source
from deeptag.imaging.source import Raster, Source, Truncated

logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # it reports every flawed tag

_MAKERS_COMPRESSIONS = {32767, 32769, 32770, 32772, 34713, 65000, 65535}
_MOST_DIRECTORIES = 32
_LARGE_STRIP_BYTES = 32 << 20

Directories = list[tuple[dict[str, int], TiffPage]]
"""Pictures in a file, each with the options that make libvips load it."""


def open_tiff(path: Path) -> Source:
    with path.open("rb") as file, TiffFile(file, name="image") as tiff:
        if not tiff.pages:
            raise Truncated  # most writers put the tags last
        directories = _first_page_and_its_versions(tiff)
        if tiff.pages.first.is_dng or any(_is_sensor_data(page) for _, page in directories):
            from deeptag.imaging.readers.raw import RawSource

            if (
                tiff.pages.first.is_dng
                and max(_data_end(page) for _, page in directories) > tiff.filehandle.size
            ):
                raise Truncated
            return RawSource(path, DNG if tiff.pages.first.is_dng else RAW)
        main = next((index for index, (_, page) in enumerate(directories) if not page.is_reduced), 0)
        page = directories[main][1]
        if _is_beyond_libvips(page):
            return _PillowTiffSource(path, page)
        if _data_end(page) > tiff.filehandle.size:
            raise Truncated
        return _TiffSource(path, directories[main:])


class _TiffSource(VipsSource):
    def __init__(self, path: Path, directories: Directories) -> None:
        page = directories[0][1]
        self.size = page.imagewidth, page.imagelength
        self._levels = [(options, level) for options, level in directories if _is_level_of(level, page)]
        self._transparent = page.extrasamples[:1] != (EXTRASAMPLE.UNSPECIFIED,)
        self._views: list[pyvips.Source] = []
        super().__init__(path, "tiffload_source")

    def _has_alpha(self, image: pyvips.Image) -> bool:
        """An extra channel that is not declared as alpha is a saved selection, or a scanner's infrared."""
        return self._transparent and super()._has_alpha(image)

    def _level(self, shrink: float) -> pyvips.Image:
        enough = (entry for entry in self._levels if entry[1].imagewidth * shrink >= self.size[0])
        options, page = min(enough, key=lambda entry: entry[1].imagewidth)
        options = {**options, "unlimited": True}  # else a strip stops at 50 MB; the pixel limit bounds it
        if page.photometric in (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB) and page.dtype in ("u1", "u2"):
            return self._lab(page, options)
        if _needs_planes_apart(page):
            return self._plane_by_plane(page, options)
        return self._load(file_source(self._path), **options)

    def _lab(self, page: TiffPage, options: dict[str, int]) -> pyvips.Image:
        """Show libvips the samples as RGB: 8.18 refuses 8-bit Lab, and misreads the ICC encoding."""
        stored = self._load(self._view(_retag(page, PhotometricInterpretation=[PHOTOMETRIC.RGB])), **options)
        levels = 1 << page.bitspersample
        if page.photometric == PHOTOMETRIC.ICCLAB:
            signed = stored[1:3] - levels // 2
        else:
            signed = stored[1:3].copy(format="char" if levels == 256 else "short")
        unsigned = stored * (32767 / (levels - 1))
        alpha = [unsigned[3]] if stored.bands > 3 else []
        lab = unsigned[0].bandjoin([signed * (65536 / levels), *alpha])
        return lab.cast("short").copy(interpretation="labs")

    def _plane_by_plane(self, page: TiffPage, options: dict[str, int]) -> pyvips.Image:
        """Show libvips each plane as a grey file: it refuses planar tiles, and holds planar strips whole."""
        count, piece = len(page.dataoffsets) // page.samplesperpixel, "Tile" if page.is_tiled else "Strip"
        planes = []
        for start in range(0, len(page.dataoffsets), count):
            tags = {
                "SamplesPerPixel": [1],
                "PlanarConfiguration": [PLANARCONFIG.CONTIG.value],
                "PhotometricInterpretation": [PHOTOMETRIC.MINISBLACK.value],
                f"{piece}Offsets": list(page.dataoffsets[start : start + count]),
                f"{piece}ByteCounts": list(page.databytecounts[start : start + count]),
            }
            planes.append(self._load(self._view(_retag(page, **tags)), **options))
        interpretation = "srgb" if page.photometric == PHOTOMETRIC.RGB else "cmyk"
        return planes[0].bandjoin(planes[1:]).copy(interpretation=interpretation)

    def _view(self, patches: Patches) -> pyvips.Source:
        file, source = PatchedFile(self._path, patches), pyvips.SourceCustom()
        source.on_read(file.read)
        source.on_seek(file.seek)
        self._views.append(source)  # libvips calls back into it for as long as the image is read
        return source


class _PillowTiffSource(Source):
    """The rare forms that only Pillow reads. It decodes them whole, and turns them upright itself."""

    def __init__(self, path: Path, page: TiffPage) -> None:
        from PIL.TiffImagePlugin import TiffImageFile

        self._path, self._plugin, self._profile = path, TiffImageFile, page.iccprofile
        with TiffImageFile(path) as image:
            self.size = image.size

    def read(self, box: Box, shrink: float) -> Raster:
        with self._plugin(self._path) as image:
            return raster_of(image, self._profile)


def _first_page_and_its_versions(tiff: TiffFile) -> Directories:
    """The first page, its sub-images, and the reduced pictures that come next."""
    first = tiff.pages.first
    found: Directories = [({}, first)]
    for index, offset in enumerate((first.subifds or ())[:_MOST_DIRECTORIES]):
        if 0 < offset < tiff.filehandle.size:
            tiff.filehandle.seek(offset)
            found.append(({"subifd": index}, TiffPage(tiff, index=(0, index))))
    for index in range(1, _MOST_DIRECTORIES):
        try:
            page = tiff.pages.get(index).aspage()
        except (IndexError, ValueError, struct.error):
            break  # no more pages, or a damaged one that the first does not need
        if not page.is_reduced and not all(earlier.is_reduced for _, earlier in found):
            break
        found.append(({"page": index}, page))
    return found


def _is_sensor_data(page: TiffPage) -> bool:
    return (
        page.photometric in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
        or page.compression in _MAKERS_COMPRESSIONS
    )


def _is_beyond_libvips(page: TiffPage) -> bool:
    return (
        page.compression in (COMPRESSION.OJPEG, COMPRESSION.LZMA, COMPRESSION.ZSTD)
        or page.bitspersample == 12
        or (page.photometric == PHOTOMETRIC.YCBCR and page.compression != COMPRESSION.JPEG)
    )


def _is_level_of(level: TiffPage, page: TiffPage) -> bool:
    """Whether `level` is `page`, or the same frame and kind of samples at a smaller size."""
    return level is page or (
        level.is_reduced
        and level.is_tiled >= page.is_tiled
        and (level.samplesperpixel, level.bitspersample) == (page.samplesperpixel, page.bitspersample)
        and abs(level.imagewidth * page.imagelength - level.imagelength * page.imagewidth)
        <= page.imagewidth + page.imagelength
    )


def _needs_planes_apart(page: TiffPage) -> bool:
    strip_bytes = page.rowsperstrip * page.imagewidth * page.bitspersample // 8
    return (
        page.planarconfig == PLANARCONFIG.SEPARATE
        and page.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.SEPARATED)
        and EXTRASAMPLE.ASSOCALPHA not in page.extrasamples
        and (page.is_tiled or strip_bytes > _LARGE_STRIP_BYTES)
    )


def _data_end(page: TiffPage) -> int:
    return max(
        (offset + count for offset, count in zip(page.dataoffsets, page.databytecounts, strict=False)),
        default=0,
    )


def _retag(page: TiffPage, **values: list[int]) -> Patches:
    """Patches that overwrite the leading values of the named tags."""
    patches = {}
    for name, numbers in values.items():
        tag = page.tags[name]
        layout = f"{page.parent.byteorder}{len(numbers)}{tag.dataformat[-1]}"
        patches[tag.valueoffset] = struct.pack(layout, *numbers)
    return patches

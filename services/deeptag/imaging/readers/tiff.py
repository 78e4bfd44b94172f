from pathlib import Path

from deeptag.imaging.readers.vips import VipsSource
from deeptag.imaging.source import Source


def open_tiff(path: Path) -> Source:
    return VipsSource(path, "tiffload_source")

"""The JPEG that is kept of every picture, and thumbnails of it."""

import numpy as np
import simplejpeg  # type: ignore[import-untyped]
from PIL import Image

from deeptag.core.arrays import Pixels

_PREVIEW_QUALITY = 90
_THUMBNAIL_QUALITY = 82


def encode_preview(pixels: Pixels) -> bytes:
    return _encode(pixels, _PREVIEW_QUALITY)


def read_preview(data: bytes) -> Pixels:
    return np.asarray(simplejpeg.decode_jpeg(data))


def thumbnail(preview: bytes, size: int) -> bytes:
    """A JPEG whose long side is at most `size`."""
    height, width, _, _ = simplejpeg.decode_jpeg_header(preview)
    scale = size / max(width, height)
    if scale >= 1:
        return preview
    width, height = max(1, round(width * scale)), max(1, round(height * scale))
    draft = simplejpeg.decode_jpeg(preview, min_width=width, min_height=height)
    small = Image.fromarray(draft).resize((width, height), Image.Resampling.HAMMING)
    return _encode(np.asarray(small), _THUMBNAIL_QUALITY)


def _encode(pixels: Pixels, quality: int) -> bytes:
    return bytes(simplejpeg.encode_jpeg(np.ascontiguousarray(pixels), quality, colorsubsampling="420"))

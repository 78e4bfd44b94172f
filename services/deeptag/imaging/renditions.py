"""A master as a JPEG that any browser shows."""

from pathlib import Path

import simplejpeg  # type: ignore[import-untyped]

from deeptag.imaging.decoding import decode
from deeptag.imaging.previews import encode_preview


def render(path: Path, side: int, max_pixels: int) -> bytes:
    """Made from the pixels alone, so it holds none of the file's metadata."""
    return encode_preview(decode(path, max_pixels=max_pixels, side=side).pixels)


def longer_side(jpeg: bytes) -> int:
    return int(max(simplejpeg.decode_jpeg_header(jpeg)[:2]))

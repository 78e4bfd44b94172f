"""A sample of a folder's photos, decoded as an import would decode them."""

from pathlib import Path

from deeptag.core.arrays import Pixels
from deeptag.imaging.decoding import decode
from deeptag.imaging.formats import has_image_signature

_MAX_PIXELS = 10**9


def photos_in(folder: Path, limit: int) -> list[Pixels]:
    """Evenly spaced through the sorted paths, so that each subfolder has its share."""
    paths = [path for path in sorted(folder.rglob("*")) if path.is_file() and has_image_signature(path)]
    if not paths:
        raise SystemExit(f"{folder} holds no photos.")
    count = min(limit, len(paths))
    return [
        decode(paths[index * len(paths) // count], max_pixels=_MAX_PIXELS).pixels for index in range(count)
    ]

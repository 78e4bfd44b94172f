"""Runs in a worker, like everything that decodes a stranger's file."""

from collections.abc import Mapping
from pathlib import Path

from deeptag.core.errors import UnreadableImage

_QUALITY = 95


def join_tiles(tiles: Mapping[Path, tuple[int, int]], size: tuple[int, int], target: Path) -> None:
    from PIL import Image

    whole, profile = Image.new("RGB", size), None
    for path, corner in tiles.items():
        try:
            with Image.open(path, formats=["JPEG"]) as tile:
                if corner[0] + tile.width > size[0] + 2 or corner[1] + tile.height > size[1] + 2:
                    raise UnreadableImage("a tile is larger than the service said")
                whole.paste(tile, corner)
                profile = tile.info.get("icc_profile") if tile.mode == "RGB" else None
        except (OSError, Image.DecompressionBombError):
            raise UnreadableImage("a tile is not a whole JPEG") from None
    whole.save(target, "JPEG", quality=_QUALITY, icc_profile=profile)

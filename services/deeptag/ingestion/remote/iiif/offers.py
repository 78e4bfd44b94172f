"""What to ask an Image API service for, going by what its info.json offers."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from deeptag.ingestion.remote.iiif.json_ld import Node, length, listed, nodes

Size = tuple[int, int]

_MOST_TILES = 1_100
_MOST_JOINED_PIXELS = 70_000_000


@dataclass(frozen=True)
class Tile:
    path: str
    left: int
    top: int


@dataclass(frozen=True)
class Offer:
    """The requests that make one picture: a single one, or tiles that fill `size`."""

    tiles: list[Tile]
    size: Size = (0, 0)


class ImageService:
    def __init__(self, info: Node) -> None:
        self._info = info
        self._width, self._height = length(info.get("width")), length(info.get("height"))
        context, profile = str(info.get("@context", "")), str(info.get("profile", ""))
        if "image/3" in context or info.get("type") == "ImageService3":
            self._version = 3
        else:
            self._version = 1 if "image/1" in context or "stanford.edu" in (context or profile) else 2
        # Version 2 keeps features and limits inside the profile, and version 3 at the top.
        parts = [info, *nodes(info, "profile")]
        widest, tallest, area = (
            next(filter(None, (length(part.get(key)) for part in parts)), 0)
            for key in ("maxWidth", "maxHeight", "maxArea")
        )
        self._limits = (widest, tallest or widest, area)
        features = str([part.get(key) for part in parts for key in ("supports", "extraFeatures")])
        self._scales = "level1" in profile or "level2" in profile or "'sizeByW'" in features

    def offers(self, side: int) -> Iterator[Offer]:
        """The best first: nearest to a longer side of `side` pixels, never enlarged, and within its limits."""
        wanted = min(side, max(self._width, self._height) or side)
        sizes = sorted(filter(self._within_limits, self._listed_sizes()))
        ample = [size for size in sizes if max(size) >= wanted]
        # A listed size is ready on the server, and is worth a few more pixels.
        if ample and (max(ample[0]) <= 1.5 * wanted or not self._scales):
            yield from self._whole(ample[0])
        if self._scales and self._width and self._height:
            width = self._widest(max(1, self._width * wanted // max(self._width, self._height)))
            yield self._single(self._uncut if width == self._width else f"{width},")
        if tiled := self._tiled(wanted):
            yield tiled
        if sizes:
            yield from self._whole(ample[0] if ample else sizes[-1])
        yield self._single(self._uncut)

    @property
    def _uncut(self) -> str:
        return "max" if self._version == 3 else "full"

    def _path(self, region: str, size: str) -> str:
        return f"/{region}/{size}/0/{'native' if self._version == 1 else 'default'}.jpg"

    def _single(self, size: str) -> Offer:
        return Offer([Tile(self._path("full", size), 0, 0)])

    def _spelt(self, size: Size) -> list[str]:
        """The version's canonical spelling first, since a service of plain files has only one."""
        both = [f"{size[0]},{size[1]}", f"{size[0]},"]
        return both if self._version == 3 else both[::-1]

    def _whole(self, size: Size) -> Iterator[Offer]:
        uncut = [self._uncut] if size == (self._width, self._height) else []
        return map(self._single, [*uncut, *self._spelt(size)])

    def _listed_sizes(self) -> Iterator[Size]:
        sizes = (
            (length(size.get("width")), length(size.get("height"))) for size in nodes(self._info, "sizes")
        )
        return filter(all, sizes)

    def _within_limits(self, size: Size) -> bool:
        measures = zip((*size, math.prod(size)), self._limits, strict=True)
        return all(measure <= limit for measure, limit in measures if limit)

    def _widest(self, width: int) -> int:
        # The server works out the height, and may round it up.
        while width > 1 and not self._within_limits((width, math.ceil(width * self._height / self._width))):
            width -= 1
        return width

    def _tiled(self, wanted: int) -> Offer | None:
        first_version = {"width": self._info.get("tile_width"), "height": self._info.get("tile_height")}
        levels = sorted(
            (factor, width, length(tiles.get("height")) or width)
            for tiles in nodes(self._info, "tiles") or [first_version]
            for factor in map(length, listed(tiles.get("scaleFactors", self._info.get("scale_factors"))))
            if factor and (width := length(tiles.get("width")))
        )
        levels = [level for level in levels if self._can_be_joined(*level)]
        ample = [level for level in levels if math.ceil(max(self._width, self._height) / level[0]) >= wanted]
        return self._level(*(ample[-1] if ample else levels[0])) if levels else None

    def _can_be_joined(self, factor: int, tile_width: int, tile_height: int) -> bool:
        width, height = math.ceil(self._width / factor), math.ceil(self._height / factor)
        tiles = math.ceil(width / tile_width) * math.ceil(height / tile_height)
        return 0 < tiles <= _MOST_TILES and width * height <= _MOST_JOINED_PIXELS

    def _level(self, factor: int, tile_width: int, tile_height: int) -> Offer:
        def tile(x: int, y: int) -> Tile:
            width, height = (
                min(tile_width * factor, self._width - x),
                min(tile_height * factor, self._height - y),
            )
            size = self._spelt((math.ceil(width / factor), math.ceil(height / factor)))[0]
            if (width, height) == (self._width, self._height):
                return Tile(self._path("full", self._uncut if factor == 1 else size), 0, 0)
            return Tile(self._path(f"{x},{y},{width},{height}", size), x // factor, y // factor)

        rows, columns = (
            range(0, self._height, tile_height * factor),
            range(0, self._width, tile_width * factor),
        )
        size = (math.ceil(self._width / factor), math.ceil(self._height / factor))
        return Offer([tile(x, y) for y in rows for x in columns], size)

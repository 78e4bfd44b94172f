"""From a file to upright sRGB pixels."""

import hashlib
import pkgutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from deeptag.core.arrays import Pixels
from deeptag.core.box import Box
from deeptag.core.errors import DeepTagError, InvalidInput, TooLarge, UnreadableImage
from deeptag.imaging.colour import to_srgb
from deeptag.imaging.formats import FORMATS, SIGNATURE_BYTES, Format, format_of
from deeptag.imaging.orientation import turn_for
from deeptag.imaging.resampling import resample
from deeptag.imaging.source import Source
from deeptag.imaging.truncation import ends_early

SHORT_SIDE = 448
LONG_SIDE = 1792

_DIGEST_TILE = 256


@dataclass(frozen=True)
class Picture:
    pixels: Pixels
    """Reduced to a short side of `SHORT_SIDE` and a long side of at most `LONG_SIDE`; never enlarged."""
    width: int
    """Of the upright full-size image, like `height`."""
    height: int
    media_type: str


def decode(path: Path, *, max_pixels: int, box: Box | None = None, side: int | None = None) -> Picture:
    """The picture in a file, or the part of it in `box`, upright, in sRGB and laid over white.

    With `side`, it is reduced only as far as makes that its longer side.
    """
    with _opened(path, max_pixels) as (source, media_type):
        turn = turn_for(source.orientation)
        width, height = turn.size(*source.size)
        part = turn.stored_box(_inside(box, width, height), source.size)
        short, long = sorted((part.width, part.height))
        shrink = max(1, long / side) if side else max(1, short / SHORT_SIDE, long / LONG_SIDE)
        raster = source.read(part, shrink)
    size = max(1, round(part.width / shrink)), max(1, round(part.height / shrink))
    pixels = to_srgb(resample(raster, part, size), raster.mode, raster.profile)
    return Picture(turn.upright(pixels), width, height, media_type)


def pixel_digest(path: Path, *, max_pixels: int) -> str:
    """A SHA-256 that two files share exactly when their upright full-size sRGB pixels are equal.

    It is taken over the hashes of the upright image's tiles, so that a file stored on its side
    can be read in strips like any other.
    """
    tiles: dict[tuple[int, int], bytes] = {}
    with _opened(path, max_pixels) as (source, _):
        turn, rows = turn_for(source.orientation), source.size[1]
        cuts = [*range(0, rows, _DIGEST_TILE), rows]
        edges = sorted(rows - cut for cut in cuts) if turn.flips_y else cuts
        for index, strip in enumerate(source.strips(edges)):
            upright = turn.upright(to_srgb(strip.samples, strip.mode, strip.profile))
            offset = _DIGEST_TILE * (len(edges) - 2 - index if turn.flips_y else index)
            tiles.update(_tile_hashes(upright, *turn.size(0, offset)))
    size = b"%d %d " % turn.size(*source.size)
    return hashlib.sha256(size + b"".join(tiles[corner] for corner in sorted(tiles))).hexdigest()


def _tile_hashes(pixels: Pixels, left: int, top: int) -> Iterator[tuple[tuple[int, int], bytes]]:
    for y in range(0, pixels.shape[0], _DIGEST_TILE):
        for x in range(0, pixels.shape[1], _DIGEST_TILE):
            tile = pixels[y : y + _DIGEST_TILE, x : x + _DIGEST_TILE]
            yield (top + y, left + x), hashlib.sha256(tile.tobytes()).digest()


def _inside(box: Box | None, width: int, height: int) -> Box:
    if box is None:
        return Box(0, 0, width, height)
    if not box.fits(width, height):
        raise InvalidInput(
            f"the box of {box.width} x {box.height} pixels at ({box.x}, {box.y}) is empty or "
            f"not inside the image, which is {width} x {height} pixels"
        )
    return box


@contextmanager
def _opened(path: Path, max_pixels: int) -> Iterator[tuple[Source, str]]:
    """Read a header, hold it to the limit, and put whatever the decoder raises into plain words."""
    known = _identify(path)
    open_source = pkgutil.resolve_name(f"deeptag.imaging.readers.{known.reader}")
    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow warns of every flaw in metadata
            source: Source = open_source(path)
            known = source.format or known
            _check_size(*turn_for(source.orientation).size(*source.size), max_pixels)
            yield source, known.media_type
    except (DeepTagError, ImportError):
        raise
    except MemoryError as error:
        raise TooLarge("there is not enough memory to decode the image") from error
    except Exception as error:  # on damaged input, decoders raise nearly every type there is
        raise UnreadableImage(_cause(known, error, path)) from error


def _identify(path: Path) -> Format:
    try:
        with path.open("rb") as file:
            start = file.read(SIGNATURE_BYTES)
    except OSError as error:
        raise UnreadableImage(f"the file cannot be read ({error.strerror})") from error
    if not start:
        raise UnreadableImage("the file is empty")
    if (known := format_of(start)) is None:
        names = ", ".join(dict.fromkeys(each.name for each in FORMATS))
        raise UnreadableImage(f"the file is not an image in a supported format ({names})")
    return known


def _check_size(width: int, height: int, max_pixels: int) -> None:
    if width < 1 or height < 1:
        raise UnreadableImage("the image has no pixels")
    if width * height > max_pixels:
        raise TooLarge(
            f"the image has {width * height:,} pixels ({width} x {height}); the limit is {max_pixels:,}"
        )


def _cause(known: Format, error: Exception, path: Path) -> str:
    if ends_early(path, known, error):
        return f"the {known.name} data ends early (truncated file)"
    # libvips names its operation in `message`, and says what went wrong in `detail`.
    said = str(getattr(error, "detail", None) or error).replace(str(path), "")
    detail = said.strip().partition("\n")[0].strip()[:200] or "no detail given"
    return f"the {known.name} data is damaged or of an unsupported kind ({detail})"

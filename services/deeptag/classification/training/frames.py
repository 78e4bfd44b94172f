"""Examples as resized squares, and a disk cache of whatever is computed from one."""

import hashlib
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from deeptag.classification.training.task import Example
from deeptag.core.arrays import Pixels
from deeptag.core.errors import UnreadableImage
from deeptag.imaging.previews import read_preview


def frame_of(example: Example, side: int) -> Pixels:
    """The picture or its box, resized whole, as a backbone will be given it later."""
    try:
        picture = Image.fromarray(read_preview(example.path.read_bytes()))
    except ValueError as error:
        raise UnreadableImage(f"{example.path.name} is not a readable JPEG: {error}") from None
    if example.box:
        x, y, width, height = example.box
        (left, right), (top, bottom) = _span(x, width, picture.width), _span(y, height, picture.height)
        picture = picture.crop((left, top, right, bottom))
    return np.asarray(picture.resize((side, side), Image.Resampling.BICUBIC))


def _span(start: float, length: float, pixels: int) -> tuple[int, int]:
    """Every pixel that the box touches, as when it is embedded. Rounding first absorbs the fractions' error."""
    first = min(math.floor(round(start * pixels, 6)), pixels - 1)
    return first, min(max(math.ceil(round((start + length) * pixels, 6)), first + 1), pixels)


def cached(folder: Path, example: Example, kind: object, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
    """A file an array, so that memory stays flat and workers can fill one folder at the same time."""
    status = example.path.stat()
    key = repr((example.path, status.st_size, status.st_mtime_ns, example.box, kind))
    path = folder / f"{hashlib.sha256(key.encode()).hexdigest()}.npy"
    if path.exists():
        stored: NDArray[Any] = np.load(path)
        return stored
    array = compute()
    folder.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}.npy")
    np.save(partial, array)
    partial.replace(path)
    return array

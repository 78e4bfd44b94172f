"""Examples as resized squares, and a disk cache of whatever is computed from one."""

import hashlib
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
    """Resized whole, as a backbone will be given it later."""
    try:
        picture = Image.fromarray(read_preview(example.path.read_bytes()))
    except ValueError as error:
        raise UnreadableImage(f"{example.path.name} is not a readable JPEG: {error}") from None
    return np.asarray(picture.resize((side, side), Image.Resampling.BICUBIC))


def cached(folder: Path, example: Example, kind: object, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
    """A file an array, so that memory stays flat and workers can fill one folder at the same time."""
    status = example.path.stat()
    key = repr((example.path, status.st_size, status.st_mtime_ns, kind))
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

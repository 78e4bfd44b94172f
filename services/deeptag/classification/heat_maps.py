"""Heat maps by occlusion, which needs nothing of a backbone but its vectors."""

import base64
import itertools

import numpy as np
from PIL import Image

from deeptag.core.arrays import Pixels, Vectors
from deeptag.core.classification import HeatMap
from deeptag.core.classification_reports import Classifier
from deeptag.imaging.previews import encode_preview, read_preview

_GRID, _COVER = 6, 2
_COVERS = [
    (slice(row, row + _COVER), slice(column, column + _COVER))
    for row, column in itertools.product(range(_GRID - _COVER + 1), repeat=2)
]
_HOT = np.array([255, 60, 0])


def covered(jpeg: bytes) -> list[Pixels]:
    """The picture as it is, and then with each window of cells painted in its mean colour."""
    pixels = read_preview(jpeg)
    height, width, _ = pixels.shape
    pictures = [pixels]
    for rows, columns in _COVERS:
        copy = pixels.copy()
        copy[_scaled(rows, height), _scaled(columns, width)] = pixels.mean(axis=(0, 1))
        pictures.append(copy)
    return pictures


def drawn(jpeg: bytes, logits: Vectors, best: int, classifier: Classifier) -> HeatMap:
    """`logits` has a row for each of the pictures that `covered` gave."""
    rivals = 0 if classifier.multi_label else np.logaddexp.reduce(np.delete(logits, best, axis=1), axis=1)
    whole, *partly = logits[:, best] - rivals
    losses, visits = np.zeros((2, _GRID, _GRID))
    for window, odds in zip(_COVERS, partly, strict=True):
        losses[window] += whole - odds
        visits[window] += 1
    cells = np.maximum(losses / visits, 0)
    cells /= cells.max() or 1
    picture = base64.b64encode(encode_preview(_overlaid(read_preview(jpeg), cells.astype(np.float32))))
    return HeatMap(
        label=classifier.classes[best].label, cells=cells.round(3).tolist(), picture=picture.decode()
    )


def _scaled(cells: slice, length: int) -> slice:
    return slice(cells.start * length // _GRID, cells.stop * length // _GRID)


def _overlaid(pixels: Pixels, cells: Vectors) -> Pixels:
    """The picture goes grey, so that its own colours are not taken for heat."""
    heat = Image.fromarray(cells).resize(pixels.shape[1::-1], Image.Resampling.BICUBIC)
    opacity = 0.7 * np.clip(np.asarray(heat), 0, 1)[..., None]
    return np.asarray((1 - opacity) * pixels.mean(axis=2, keepdims=True) + opacity * _HOT, np.uint8)

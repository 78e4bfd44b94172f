"""Pictures that every install has, for weights that come without a calibration.

They are cut from scikit-learn's two sample photos: the left halves calibrate and the right halves check.
"""

import numpy as np
from PIL import Image, ImageOps
from sklearn.datasets import load_sample_images

from deeptag.core.arrays import Pixels

_VIEWS_OF_EACH = 10


def calibration_pictures() -> list[Pixels]:
    random = np.random.RandomState(0)  # Unlike a Generator's, its stream is the same in every NumPy.
    return [_view(half, random) for half in _halves(0) for _ in range(_VIEWS_OF_EACH)]


def held_out_pictures() -> list[Pixels]:
    return [view for half in _halves(1) for view in (half, half[:, ::-1], _tiny(half))]


def _halves(side: int) -> list[Pixels]:
    return [np.array_split(photo, 2, axis=1)[side] for photo in load_sample_images().images]


def _tiny(photo: Pixels) -> Pixels:
    return np.asarray(Image.fromarray(photo).resize((64, 64)))


def _view(photo: Pixels, random: np.random.RandomState) -> Pixels:
    """Vary framing, direction, colour, contrast and sharpness, so that more of the channels fire."""
    height, width = (random.randint(side // 2, side) for side in photo.shape[:2])
    top, left = random.randint(photo.shape[0] - height), random.randint(photo.shape[1] - width)
    crop = np.rot90(photo[top : top + height, left : left + width], random.randint(4))
    view = Image.fromarray(crop[..., random.permutation(3)])
    if random.rand() < 1 / 2:
        view = ImageOps.autocontrast(view, cutoff=5)
    return _tiny(np.asarray(view)) if random.rand() < 1 / 4 else np.asarray(view)

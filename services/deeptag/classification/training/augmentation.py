"""From a resized picture to the squares that a network sees."""

import zlib
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageEnhance, ImageOps
from torchvision import transforms

from deeptag.core.arrays import Pixels
from deeptag.core.recipe_settings import Recipe

_JITTER = 0.2
_RANDAUGMENT = "rand-m9-mstd0.5-inc1"
_ZOOM = (0.7, 0.9)
_BICUBIC = Image.Resampling.BICUBIC


def centre(recipe: Recipe) -> slice:
    """The rows, and the columns, of the frame that are kept outside training."""
    margin = (recipe.frame - recipe.size) // 2
    return slice(margin, margin + recipe.size)


def view_count(recipe: Recipe) -> int:
    """How many times an epoch shows each picture."""
    if recipe.augmentation == "five":
        return 6 if recipe.flips else 4
    return 2 if recipe.augmentation == "none" and recipe.flips else 1


def fixed_view(recipe: Recipe, frame: Pixels, view: int) -> Pixels:
    """View 0 is the centre as it is. The others are drawn from the pixels, and so are the same in every fold."""
    plain = frame[centre(recipe), centre(recipe)]
    if view == 0:
        return plain
    changes = (_grey, _zoomed, _recoloured, _mirrored, _grey_mirrored)
    change = changes[view - 1] if recipe.augmentation == "five" else _mirrored
    return np.asarray(change(Image.fromarray(plain), np.random.default_rng(zlib.crc32(plain.tobytes()))))


def random_view(recipe: Recipe) -> Callable[[Image.Image], Image.Image] | None:
    """None where the recipe shows only fixed views."""
    if not recipe.augmentation.startswith("crop"):
        return None
    steps = [transforms.RandomResizedCrop(recipe.size, (recipe.smallest_crop, 1), interpolation=_BICUBIC)]
    if recipe.flips:
        steps.append(transforms.RandomHorizontalFlip())
    if recipe.augmentation == "crop+jitter":
        steps.append(transforms.ColorJitter(_JITTER, _JITTER, _JITTER))
    if recipe.augmentation == "crop+randaugment":
        from timm.data import rand_augment_transform

        steps.append(rand_augment_transform(_RANDAUGMENT, {"img_mean": (128, 128, 128)}))
    composed: Callable[[Image.Image], Image.Image] = transforms.Compose(steps)
    return composed


def _grey(picture: Image.Image, _: np.random.Generator) -> Image.Image:
    return picture.convert("L").convert("RGB")


def _zoomed(picture: Image.Image, draw: np.random.Generator) -> Image.Image:
    margin = picture.width * (1 - draw.uniform(*_ZOOM)) / 2
    return picture.resize(
        picture.size, _BICUBIC, (margin, margin, picture.width - margin, picture.height - margin)
    )


def _recoloured(picture: Image.Image, draw: np.random.Generator) -> Image.Image:
    for quality in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        picture = quality(picture).enhance(draw.uniform(1 - _JITTER, 1 + _JITTER))
    return picture


def _mirrored(picture: Image.Image, _: np.random.Generator) -> Image.Image:
    return ImageOps.mirror(picture)


def _grey_mirrored(picture: Image.Image, draw: np.random.Generator) -> Image.Image:
    return _mirrored(_grey(picture, draw), draw)

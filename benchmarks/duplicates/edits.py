"""The ways in which a photograph becomes a copy. Each takes a picture and a random generator."""

import io
import math

import cv2
import numpy as np
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

from benchmarks.duplicates.props import captioned, mounted, noise, picture_of, watermarked

SMALLEST_SIDE = 150
"""Resizing stops at this long side, unless the picture began smaller."""


def cropped(image, rng, share=None):
    share = share or rng.choice([0.25, rng.uniform(0.25, 0.9), rng.uniform(0.25, 0.9)])
    across = min(1, max(share, math.sqrt(share) * rng.uniform(0.8, 1.25)))
    width, height = round(image.width * across), round(image.height * share / across)
    left, top = rng.randint(0, image.width - width), rng.randint(0, image.height - height)
    return image.crop((left, top, left + width, top + height))


def toned(image, rng):
    style = rng.choice(["grey", "sepia", "levels", "faded", "cast"])
    if style == "grey":
        image = ImageOps.autocontrast(image.convert("L"), 1).convert("RGB")
    elif style == "sepia":
        image = ImageOps.colorize(image.convert("L"), (40, 22, 8), (255, 240, 205), (160, 120, 80))
    elif style == "levels":
        image = ImageEnhance.Contrast(image).enhance(rng.uniform(1.1, 1.5))
        image = ImageEnhance.Brightness(image).enhance(rng.uniform(0.7, 1.3))
    elif style == "faded":
        image = Image.blend(image, Image.new("RGB", image.size, (225, 205, 170)), rng.uniform(0.25, 0.55))
    else:
        image = picture_of(np.asarray(image) * [rng.uniform(0.7, 1.25) for _ in range(3)])
    return picture_of(255 * (np.asarray(image) / 255) ** (1.6 ** rng.uniform(-1, 1)))


def mirrored(image, rng):
    return ImageOps.mirror(image)


def turned(image, rng):
    if rng.random() < 0.5:
        return image.rotate(rng.choice([90, 180, 270]), expand=True)
    degrees = rng.choice([-1, 1]) * rng.choice([rng.uniform(1, 8), rng.uniform(8, 30)])
    fill = rng.choice(["white", "black"])
    return image.rotate(degrees, Image.Resampling.BICUBIC, expand=rng.random() < 0.5, fillcolor=fill)


def skewed(image, rng):
    corners = corners_of(image)
    if rng.random() < 0.5:
        shear = rng.choice([-1, 1]) * rng.uniform(0.04, 0.2)
        target = corners + shear * (corners[:, ::-1] - corners[2, ::-1] / 2) * rng.choice([(1, 0), (0, 1)])
    else:
        target = jittered(corners, 0.07, rng)
    return warped(image, target, Image.new("RGB", image.size, rng.choice(["white", "black"])))


def corners_of(image):
    return np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float) * image.size


def jittered(corners, amount, rng):
    offsets = np.array([rng.uniform(-amount, amount) for _ in range(8)]).reshape(4, 2)
    return corners + offsets * np.ptp(corners, axis=0)


def warped(image, target, ground):
    """Lay the picture on the ground, with its corners at `target`."""
    matrix = cv2.getPerspectiveTransform(np.float32(target), np.float32(corners_of(image)))
    layer = image.convert("RGBA").transform(
        ground.size, Image.Transform.PERSPECTIVE, matrix.ravel()[:8].tolist(), Image.Resampling.BICUBIC
    )
    return Image.composite(layer.convert("RGB"), ground, layer)


def rescanned(image, rng):
    soft = np.asarray(image.filter(ImageFilter.GaussianBlur(rng.uniform(0.4, 1.3))))
    light = 1 + 0.05 * noise(image.size, max(image.size), rng)
    return picture_of(soft * light[..., None] + rng.uniform(2, 7) * noise(image.size, 1, rng)[..., None])


def resized(image, rng):
    factor = max(rng.uniform(0.25, 0.8), min(0.75, SMALLEST_SIDE / max(image.size)))
    resampling = rng.choice([Image.Resampling.BILINEAR, Image.Resampling.LANCZOS])
    return image.resize([round(side * factor) for side in image.size], resampling)


def recompressed(image, rng):
    file = io.BytesIO()
    image.save(file, "JPEG", quality=rng.randint(15, 60))
    return Image.open(file)


EDITS = (
    cropped,
    toned,
    mirrored,
    skewed,
    turned,
    mounted,
    captioned,
    watermarked,
    rescanned,
    resized,
    recompressed,
)
"""In the order in which they are combined."""


def some_edits(rng):
    chosen = rng.sample(EDITS, rng.choice([1, 1, 2, 2, 3, 4]))
    return sorted(chosen, key=EDITS.index)

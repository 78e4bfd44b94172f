"""Pictures for the verification tests."""

import io
from functools import cache
from random import Random

import numpy as np
from PIL import Image, ImageDraw
from sklearn.datasets import load_sample_image

from benchmarks.duplicates import props
from deeptag.search.verification.fingerprint import fingerprint_of


@cache
def photo(name="china"):
    return Image.fromarray(load_sample_image(f"{name}.jpg"))


@cache
def abstract(seed, size=(560, 440)):
    """A painting of overlapping shapes."""
    rng = Random(seed)
    image = props.surface(size, props.colour(rng, 80, 180), 8, rng)
    for _ in range(150):
        circle = rng.randrange(size[0]), rng.randrange(size[1]), rng.randint(8, 45)
        ImageDraw.Draw(image).regular_polygon(
            circle, rng.randint(3, 7), rng.randrange(360), props.colour(rng)
        )
    brushwork = props.surface(size, (128, 128, 128), 30, rng, grains=(4, 9, 20))
    return Image.blend(image, brushwork, 0.45)


def fingerprint(image, quality=88):
    """The fingerprint of the picture once it has been a JPEG file."""
    file = io.BytesIO()
    image.save(file, "JPEG", quality=quality)
    return fingerprint_of(np.asarray(Image.open(file).convert("RGB")))

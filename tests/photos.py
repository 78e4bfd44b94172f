"""Photos and vector files for tests, cut from the two photos that scikit-learn ships."""

from functools import cache

import numpy as np
from PIL import Image
from sklearn.datasets import load_sample_image

DIMENSION = 384


@cache
def _sample(name):
    return Image.fromarray(load_sample_image(f"{name}.jpg"))


def photo(subject="china", number=0):
    """Each number is another crop, and so another file."""
    return _sample(subject).crop((number % 200, number // 200, 440 + number % 200, 400 + number // 200))


def save_photo(path, subject="china", number=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    photo(subject, number).save(path, "JPEG", quality=90)
    return path


def save_photos(folder, count, subject="china"):
    return [save_photo(folder / f"{subject}-{number:03}.jpg", subject, number) for number in range(count)]


def random_vectors(count, seed=0):
    return np.random.default_rng(seed).normal(size=(count, DIMENSION)).astype(np.float32)


def save_vectors(path, vectors, filenames=None, **more):
    filenames = [f"v{row}.jpg" for row in range(len(vectors))] if filenames is None else filenames
    np.savez(path, filenames=filenames, vectors=vectors, **more)
    return path


def cosines(vectors, query):
    vectors, query = np.asarray(vectors, np.float64), np.asarray(query, np.float64)
    return vectors @ query / np.linalg.norm(vectors, axis=-1) / np.linalg.norm(query)

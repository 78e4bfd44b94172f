"""A folder of pictures as the product holds them: vectors, and fingerprints of the previews."""

import time
from dataclasses import dataclass

import numpy as np
from platformdirs import user_cache_path

from deeptag.backbones.local import OnnxEmbedder
from deeptag.backbones.preprocessing import model_input
from deeptag.backbones.registry import DEFAULT_BACKBONE, backbone_named
from deeptag.imaging.decoding import decode
from deeptag.imaging.previews import encode_preview, read_preview
from deeptag.search.verification.fingerprint import Fingerprint, fingerprint_of


@dataclass(frozen=True)
class Features:
    names: list[str]
    vectors: np.ndarray
    fingerprints: list[Fingerprint]
    milliseconds_each: float = 0
    """CPU time of one fingerprint."""


def features_of(folder):
    paths = sorted(folder.iterdir())
    saved = folder.with_suffix(".npy")  # Embedding takes most of the time, so a second run reuses it.
    if not saved.exists():
        np.save(saved, _embed(paths))
    fingerprints, seconds = [], 0
    for path in paths:
        preview, started = read_preview(encode_preview(_pixels(path))), time.process_time()
        fingerprints.append(fingerprint_of(preview))
        seconds += time.process_time() - started
    return Features([path.name for path in paths], np.load(saved), fingerprints, 1000 * seconds / len(paths))


def _pixels(path):
    return decode(path, max_pixels=10**8).pixels


def _embed(paths):
    embedder = OnnxEmbedder(user_cache_path("deeptag") / "models", None, "auto")
    inputs = (model_input(backbone_named(DEFAULT_BACKBONE), _pixels(path)) for path in paths)
    vectors = np.concatenate([embedder.embed(DEFAULT_BACKBONE, pixels[None]) for pixels in inputs])
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

"""The seam between the services and whatever runs the backbones."""

import hashlib
from dataclasses import astuple, dataclass
from typing import Literal, Protocol

import numpy as np

from deeptag.backbones.registry import Backbone
from deeptag.core.arrays import Pixels, Vectors

Precision = Literal["int8", "float16", "float32"]

LEAST_AGREEMENT = 0.99
"""The cosine to float32 that lets int8 vectors share its revision."""


@dataclass(frozen=True)
class ModelInfo:
    name: str
    revision: str
    """Names the weights and the preprocessing. Vectors of different revisions cannot be compared."""
    precision: Precision
    dimension: int


class Embedder(Protocol):
    def prepare(self, name: str) -> ModelInfo:
        """Make the backbone ready, which may download it, or raise `WeightsUnavailable`."""

    def embed(self, name: str, batch: Pixels) -> Vectors:
        """N x S x S x 3 pictures from `model_input` in, N x D vectors out, not normalised."""


def revision_of(backbone: Backbone, weights_sha256: str) -> str:
    preprocessing = repr((backbone.input_size, *astuple(backbone.preprocessing)))
    return f"{weights_sha256[:12]}-{hashlib.sha256(preprocessing.encode()).hexdigest()[:6]}"


def cosines(these: Vectors, those: Vectors) -> Vectors:
    """Between each row and its counterpart."""
    lengths = np.linalg.norm(these, axis=1) * np.linalg.norm(those, axis=1)
    result: Vectors = (these * those).sum(axis=1) / lengths
    return result

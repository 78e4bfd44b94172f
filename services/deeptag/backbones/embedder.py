"""The seam between the services and whatever runs the backbones."""

import hashlib
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Literal, Protocol

import numpy as np

from deeptag.backbones.registry import Network, OwnModel, backbone_named
from deeptag.core.arrays import Pixels, Vectors
from deeptag.core.errors import InvalidInput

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


@dataclass(frozen=True)
class TextInfo:
    """`sigmoid(logit_scale * cosine + logit_bias)` is the network's belief that a phrase describes a picture."""

    revision: str
    """That of the picture vectors which the phrases' vectors may be compared with."""
    logit_scale: float
    logit_bias: float


class Embedder(Protocol):
    def prepare(self, name: str) -> ModelInfo:
        """Make the backbone ready, which may download it, or raise `WeightsUnavailable`."""

    def embed(self, model: str | OwnModel, batch: Pixels) -> Vectors:
        """N x S x S x 3 pictures from `model_input` in, N x D vectors out, not normalised."""

    def prepare_text(self, name: str) -> TextInfo: ...

    def embed_texts(self, name: str, texts: Sequence[str]) -> Vectors:
        """A row for each phrase, not normalised."""


def network_for(model: str | OwnModel, batch: Pixels) -> Network:
    """Once the batch is known to be one that it takes."""
    network = backbone_named(model) if isinstance(model, str) else model
    side = network.input_size
    if batch.dtype != np.uint8 or batch.shape[1:] != (side, side, 3):
        raise InvalidInput(
            f"{network.name} takes N x {side} x {side} x 3 uint8 pixels, not {batch.dtype} of shape {batch.shape}."
        )
    return network


def info_of(model: OwnModel) -> ModelInfo:
    return ModelInfo(model.name, revision_of(model, model.sha256), "float32", model.dimension)


def revision_of(backbone: Network, weights_sha256: str) -> str:
    preprocessing = repr((backbone.input_size, *astuple(backbone.preprocessing)))
    return f"{weights_sha256[:12]}-{hashlib.sha256(preprocessing.encode()).hexdigest()[:6]}"


def cosines(these: Vectors, those: Vectors) -> Vectors:
    """Between each row and its counterpart."""
    lengths = np.linalg.norm(these, axis=1) * np.linalg.norm(those, axis=1)
    result: Vectors = (these * those).sum(axis=1) / lengths
    return result

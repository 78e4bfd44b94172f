"""The last layer of every classifier: from a backbone's vectors to probabilities."""

import io
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from deeptag.classification.arrays import Probabilities, Targets, probabilities_of
from deeptag.core.arrays import Ids, Vectors
from deeptag.core.geometry import unit

REFERENCES = 2000

_SHARPNESS = 2
_STRANGEST_SHARE = 0.02
_TOLERANCE = 0.05
_PROBES = 5000


@dataclass(frozen=True)
class Head:
    reads: Literal["vector", "direction", "likeness"]
    """What it is linear in: the vector, the vector at length 1, or its likeness to each landmark."""
    weights: Vectors
    biases: Vectors
    multi_label: bool
    references: Vectors
    """Of length 1. A picture that is near none of them is unlike any class."""
    least_cosine: float
    landmarks: Vectors = field(default_factory=lambda: np.empty(0, np.float32))

    @cached_property
    def _likeness(self) -> "Likeness":
        return Likeness(self.landmarks, self.references)

    def logits(self, vectors: Vectors) -> Vectors:
        features = vectors if self.reads == "vector" else unit(vectors)
        if self.reads == "likeness":
            features = self._likeness(features)
        return features @ self.weights + self.biases

    def probabilities(self, vectors: Vectors) -> Probabilities:
        return probabilities_of(self.logits(vectors), self.multi_label)

    def familiar(self, vectors: Vectors) -> NDArray[np.bool_]:
        return np.asarray((unit(vectors) @ self.references.T).max(axis=1) >= self.least_cosine)

    def to_bytes(self) -> bytes:
        np.savez(
            file := io.BytesIO(),
            allow_pickle=False,
            **{one.name: getattr(self, one.name) for one in fields(self)},
        )
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Head":
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            return cls(**{name: array if array.ndim else array.item() for name, array in arrays.items()})


class Likeness:
    """A Gaussian kernel on directions from the references' centre, so that one width suits every backbone."""

    def __init__(self, landmarks: Vectors, references: Vectors) -> None:
        self._centre = references.mean(axis=0)
        self._landmarks = unit(landmarks - self._centre)

    def __call__(self, directions: Vectors) -> Vectors:
        cosines = unit(directions - self._centre) @ self._landmarks.T
        cosines -= 1
        cosines *= _SHARPNESS
        return np.asarray(np.exp(cosines, out=cosines))


def reference_rows(targets: Targets, seed: int) -> Ids:
    """All the examples, or a sample in which each class has a share by the root of its size."""
    if len(targets.truth) <= REFERENCES:
        return np.arange(len(targets.truth))
    sizes = np.maximum(targets.truth.sum(axis=0), 1)
    chances = (targets.truth * sizes.astype(np.float32) ** -0.5).max(axis=1).astype(np.float64)
    rng = np.random.default_rng(seed)
    return np.sort(rng.choice(len(chances), REFERENCES, replace=False, p=chances / chances.sum()))


def least_cosine(vectors: Vectors, groups: Ids, references: Ids) -> float:
    """A little below what nearly every example reaches with a reference from another group."""
    probes = np.arange(0, len(vectors), -(-len(vectors) // _PROBES))
    cosines = unit(vectors[probes]) @ unit(vectors[references]).T
    cosines[groups[probes, None] == groups[references]] = -1
    reached = float(np.quantile(cosines.max(axis=1), _STRANGEST_SHARE))
    return reached - _TOLERANCE * abs(reached)

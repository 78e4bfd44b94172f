"""The arrays of an experiment, each with a row for an example."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from deeptag.core.arrays import Ids

Truth = NDArray[np.bool_]
"""A column for each class."""

Probabilities = NDArray[np.float32]
"""A column for each class."""


@dataclass(frozen=True)
class Targets:
    truth: Truth
    groups: Ids
    multi_label: bool

    def __getitem__(self, rows: Ids) -> "Targets":
        return Targets(self.truth[rows], self.groups[rows], self.multi_label)


def probabilities_of(logits: NDArray[np.floating], multi_label: bool) -> Probabilities:
    rivals = np.logaddexp(0, logits) if multi_label else _log_sum(logits)
    return np.asarray(np.exp(logits - rivals), np.float32)


def decided(probabilities: Probabilities, multi_label: bool) -> Truth:
    if multi_label:
        return probabilities >= 0.5
    return np.asarray(np.arange(probabilities.shape[1]) == probabilities.argmax(axis=1)[:, None])


def classes_in(truth: Truth) -> list[list[int]]:
    """The numbers of each row's classes."""
    found: list[list[int]] = [[] for _ in range(len(truth))]
    for row, number in np.argwhere(truth).tolist():
        found[row].append(number)
    return found


def _log_sum(logits: NDArray[np.floating]) -> NDArray[np.floating]:
    peak = logits.max(axis=1, keepdims=True)
    return np.asarray(peak + np.log(np.exp(logits - peak).sum(axis=1, keepdims=True)))

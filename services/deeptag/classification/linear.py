"""The default recipe, as run inside a worker: ridge regression on the likeness to landmark examples.

It has a closed form, so one pass over the examples serves every penalty and every inner fold.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, optimize, special

from deeptag.classification.arrays import Probabilities, Targets, decided, probabilities_of
from deeptag.classification.heads import Head, Likeness, least_cosine, reference_rows
from deeptag.classification.splitting import Part, dealt
from deeptag.core.arrays import Ids, Vectors
from deeptag.core.geometry import unit

Sums = NDArray[np.float64]

_PENALTIES = (0.01, 0.03, 0.1, 0.3, 1.0)
_UNTUNED_PENALTY = 0.1
_JITTER = 1e-3
_BLOCK = 4096
_TUNING_ROWS, _TUNING_CELLS = 30_000, 2_000_000
_UNTUNED_SLOPE = 8.0


@dataclass(frozen=True)
class Candidate:
    penalty: float
    slope: float
    offset: float
    validation_loss: float
    validation_accuracy: float


@dataclass(frozen=True)
class Fit:
    head: Head
    tested: Probabilities
    tuning: list[dict[str, float]]


def fit(file: Path, targets: Targets, part: Part, seed: int) -> Fit:
    """`targets` are those of the training part: the labels of the test part never come here."""
    vectors = np.load(file, mmap_mode="r")
    head, candidates = _fitted(unit(vectors[part.training]), targets, seed)
    tested = [head.probabilities(vectors[block]) for block in _blocks(part.test) or [part.test]]
    shown = ("penalty", "validation_loss", "validation_accuracy")
    return Fit(
        head, np.concatenate(tested), [{name: getattr(one, name) for name in shown} for one in candidates]
    )


def _fitted(directions: Vectors, targets: Targets, seed: int) -> tuple[Head, list[Candidate]]:
    references = reference_rows(targets, seed)
    folds = _inner_folds(targets, seed)
    landmarks = _landmarks(directions, targets, references, seed)
    ridge = _Ridge(directions, targets, landmarks, references, folds)
    candidates = ridge.candidates()
    untuned = Candidate(_UNTUNED_PENALTY, _UNTUNED_SLOPE, -_UNTUNED_SLOPE / 2, 0, 0)
    best = min(candidates, key=lambda one: one.validation_loss, default=untuned)
    head = Head(
        "likeness",
        ridge.weights(best.penalty) * np.float32(best.slope),
        np.full(targets.truth.shape[1], best.offset, np.float32),
        targets.multi_label,
        directions[references],
        least_cosine(directions, targets.groups, references),
        directions[landmarks],
    )
    return head, candidates


def _inner_folds(targets: Targets, seed: int) -> list[Ids]:
    count = 10 if len(targets.truth) < 500 else 3
    fold_of = dealt(targets, np.full(count, 1 / count), seed)
    return [np.flatnonzero(fold_of == fold) for fold in np.unique(fold_of)]


def _landmarks(directions: Vectors, targets: Targets, references: Ids, seed: int) -> Ids:
    """All examples, or mostly those that a rough fit explains worst. That is as accurate as taking all."""
    if len(references) == len(directions):
        return references
    rng = np.random.default_rng(seed)
    every = np.arange(len(directions))
    rough = _Ridge(
        directions, targets, rng.permutation(references)[: len(references) // 4], references, [every]
    )
    weights = rough.weights(_UNTUNED_PENALTY)
    errors = [
        np.square(rough.scores(block, weights) - targets.truth[block]).sum(axis=1, dtype=np.float64)
        for block in _blocks(every)
    ]
    chances = np.concatenate(errors) ** 2 + 1e-12
    return rng.choice(len(directions), len(references), replace=False, p=chances / chances.sum())


class _Ridge:
    def __init__(
        self, directions: Vectors, targets: Targets, landmarks: Ids, references: Ids, folds: list[Ids]
    ) -> None:
        self._directions, self._targets, self._landmarks = directions, targets, landmarks
        self._likeness = Likeness(directions[landmarks], directions[references])
        self._kernel = self._likeness(directions[landmarks]) + _JITTER * np.eye(len(landmarks))
        self._folds = folds
        self._emphasis = _emphasis(targets)
        self._sums = [self._summed(rows) for rows in self._folds]
        self._gram, self._moments = (np.sum(parts, axis=0) for parts in zip(*self._sums, strict=True))

    def weights(self, penalty: float) -> Vectors:
        return _solved(self._gram + penalty * self._kernel, self._moments)

    def scores(self, rows: Ids, weights: Vectors) -> Vectors:
        return self._likeness(self._directions[rows]) @ weights

    def candidates(self) -> list[Candidate]:
        """Each penalty, calibrated and judged on inner folds. Empty if no example can be held out."""
        truth = self._targets.truth
        step = 1 + max(len(truth) // _TUNING_ROWS, truth.size // _TUNING_CELLS)
        judged, scores = [], []
        for place, fold in enumerate(self._folds):
            unlearnt = truth[fold].sum(axis=0) == truth.sum(axis=0)
            rows = fold[~truth[fold][:, unlearnt].any(axis=1)][::step]
            if len(rows):
                weights = self._weights_without(place)
                scores += [self.scores(block, weights) for block in _blocks(rows)]
                judged.append(rows)
        if not judged:
            return []
        targets = self._targets[np.concatenate(judged)]
        held_out = np.concatenate(scores, axis=1)
        return [_calibrated(penalty, own, targets) for penalty, own in zip(_PENALTIES, held_out, strict=True)]

    def _weights_without(self, fold: int) -> Vectors:
        """For each penalty. The fold's landmarks go too, since their labels had a say in choosing them."""
        kept = ~np.isin(self._landmarks, self._folds[fold])
        square, (gram, moments) = np.ix_(kept, kept), self._sums[fold]
        gram, moments, kernel = (
            (self._gram - gram)[square],
            (self._moments - moments)[kept],
            self._kernel[square],
        )
        weights = np.zeros((len(_PENALTIES), *self._moments.shape), np.float32)
        weights[:, kept] = [_solved(gram + penalty * kernel, moments) for penalty in _PENALTIES]
        return weights

    def _summed(self, rows: Ids) -> tuple[Sums, Sums]:
        size = len(self._landmarks)
        gram, moments = np.zeros((size, size)), np.zeros((size, self._targets.truth.shape[1]))
        for block in _blocks(rows):
            features = self._likeness(self._directions[block]) * self._emphasis[block]
            gram += features.T @ features
            moments += features.T @ (self._targets.truth[block] * self._emphasis[block])
        return gram, moments


def _solved(penalised: Sums, moments: Sums) -> Vectors:
    factor = linalg.cho_factor(penalised.T, lower=True, overwrite_a=True, check_finite=False)
    return np.asarray(linalg.cho_solve(factor, moments, check_finite=False), np.float32)


def _emphasis(targets: Targets) -> Sums:
    """The root of each example's weight, which is halfway between counting examples and counting classes."""
    if targets.multi_label:
        return np.ones((len(targets.truth), 1))
    weights = targets.truth.sum(axis=0)[targets.truth.argmax(axis=1)] ** -0.5
    return np.asarray(np.sqrt(weights / weights.mean())[:, None])


def _calibrated(penalty: float, scores: Vectors, targets: Targets) -> Candidate:
    """Platt's scaling, whose softened targets keep a few faultless examples from passing for certainty."""
    truth, multi_label = targets.truth, targets.multi_label
    if multi_label:
        positives = truth.sum(axis=0)
        aims = np.where(truth, 1 - 1 / (positives + 2), 1 / (len(truth) - positives + 2))
    else:
        slack = 1 / (truth.sum(axis=0)[truth.argmax(axis=1), None] + 2)
        aims = np.where(truth, 1 - slack, slack / (truth.shape[1] - 1))
    values = scores.astype(np.float64)

    def loss_and_gradient(line: NDArray[np.float64]) -> tuple[float, list[float]]:
        logits = line[0] * values + line[1]
        rivals = np.logaddexp(0, logits) if multi_label else special.logsumexp(logits, axis=1, keepdims=True)
        errors = (np.exp(logits - rivals) - aims) / len(truth)
        return (rivals.sum() - (aims * logits).sum()) / len(truth), [(errors * values).sum(), errors.sum()]

    start = [_UNTUNED_SLOPE, -_UNTUNED_SLOPE / 2]
    found = optimize.minimize(loss_and_gradient, start, jac=True, bounds=[(0.01, 200), (None, None)])
    slope, offset = found.x.tolist()
    right = decided(probabilities_of(slope * scores + offset, multi_label), multi_label) == truth
    return Candidate(penalty, slope, offset, float(found.fun), float(right.all(axis=1).mean()))


def _blocks(rows: Ids) -> list[Ids]:
    return [rows[start : start + _BLOCK] for start in range(0, len(rows), _BLOCK)]

"""Each example with what was predicted for it while it was held out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from deeptag.classification.arrays import Probabilities, Targets, decided
from deeptag.classification.grouping import Folds
from deeptag.storage.classifier_examples import NewExample
from deeptag.storage.crop_vectors import Crop


def outcomes(crops: Sequence[Crop], folds: Folds, tested: Sequence[Probabilities]) -> list[NewExample]:
    targets = folds.targets
    rows = [
        NewExample(crop, np.flatnonzero(truth).tolist(), group + 1, name)
        for crop, truth, group, name in zip(
            crops, targets.truth, targets.groups.tolist(), folds.group_names, strict=True
        )
    ]
    for fold, (part, probabilities) in enumerate(zip(folds.parts, tested, strict=True), 1):
        chosen = decided(probabilities, targets.multi_label)
        best, doubts = probabilities.max(axis=1).tolist(), _doubts(probabilities, targets[part.test])
        for row, predicted, probability, doubt in zip(part.test, chosen, best, doubts, strict=True):
            labels = np.flatnonzero(predicted).tolist()
            rows[row] = replace(rows[row], fold=fold, predicted=labels, probability=probability, doubt=doubt)
    return rows


def _doubts(probabilities: Probabilities, targets: Targets) -> list[float]:
    truth = targets.truth
    if targets.multi_label:
        return list((2 * np.abs(probabilities - truth).max(axis=1) - 1).tolist())
    return list((np.where(truth, 0, probabilities).max(axis=1) - probabilities[truth]).tolist())

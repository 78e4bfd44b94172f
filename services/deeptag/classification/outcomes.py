"""Each example with what was predicted for it while it was held out."""

from collections import Counter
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
        NewExample(crop, np.flatnonzero(truth).tolist(), group, name)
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
    return _worst_groups_first(rows)


def _worst_groups_first(rows: Sequence[NewExample]) -> list[NewExample]:
    """Numbers the groups in the order in which they are listed, so that a page needs no others."""
    tested = [row for row in rows if row.fold]
    sizes = Counter(row.group_number for row in tested)
    errors = Counter(row.group_number for row in tested if row.predicted != row.labels)
    order = sorted({row.group_number for row in rows}, key=lambda one: (-errors[one], -sizes[one], one))
    numbers = {group: number for number, group in enumerate(order, 1)}
    return [replace(row, group_number=numbers[row.group_number]) for row in rows]


def _doubts(probabilities: Probabilities, targets: Targets) -> list[float]:
    truth = targets.truth
    if targets.multi_label:
        return list((2 * np.abs(probabilities - truth).max(axis=1) - 1).tolist())
    return list((np.where(truth, 0, probabilities).max(axis=1) - probabilities[truth]).tolist())

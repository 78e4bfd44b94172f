"""Each example with what was predicted for it while it was held out."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from deeptag.classification.arrays import Probabilities, Targets, classes_in, decided
from deeptag.classification.grouping import Folds
from deeptag.core.arrays import Ids
from deeptag.storage.classifier_examples import NewExample
from deeptag.storage.crop_vectors import Crop


def outcomes(crops: Sequence[Crop], folds: Folds, tested: Sequence[Probabilities]) -> list[NewExample]:
    targets = folds.targets
    held_out: dict[int, tuple[int, list[int], float, float]] = {}
    wrong = np.zeros(len(crops), bool)
    for fold, (part, probabilities) in enumerate(zip(folds.parts, tested, strict=True), 1):
        chosen = decided(probabilities, targets.multi_label)
        wrong[part.test] = (chosen != targets.truth[part.test]).any(axis=1)
        best, doubts = probabilities.max(axis=1).tolist(), _doubts(probabilities, targets[part.test])
        said = zip(itertools.repeat(fold), classes_in(chosen), best, doubts)
        held_out.update(zip(part.test.tolist(), said, strict=True))
    numbers = _worst_groups_first(targets.groups, list(held_out), wrong)
    given = zip(crops, classes_in(targets.truth), numbers.tolist(), folds.group_names, strict=True)
    return [NewExample(*example, *held_out.get(row, ())) for row, example in enumerate(given)]


def _worst_groups_first(groups: Ids, tested: list[int], wrong: NDArray[np.bool_]) -> Ids:
    """Numbers the groups in the order in which they are listed, so that a page needs no others."""
    sizes, errors = (np.bincount(own, minlength=groups.max() + 1) for own in (groups[tested], groups[wrong]))
    return np.argsort(np.lexsort((-sizes, -errors)))[groups] + 1


def _doubts(probabilities: Probabilities, targets: Targets) -> list[float]:
    truth = targets.truth
    if targets.multi_label:
        return list((2 * np.abs(probabilities - truth).max(axis=1) - 1).tolist())
    return list((np.where(truth, 0, probabilities).max(axis=1) - probabilities[truth]).tolist())

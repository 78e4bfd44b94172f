"""Dividing examples into training and test parts, in whole groups."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from deeptag.classification.arrays import Targets
from deeptag.core.arrays import Ids
from deeptag.core.classification_requests import FOLDS, DataSplit
from deeptag.core.errors import InvalidInput

_USUAL_FOLDS, _FEWEST_FOLDS = 5, 3
_TRAINING_NAMES = {"train", "training"}
_TEST_NAMES = ({"test", "testing"}, {"val", "valid", "validation"})
_NAMED_AT_MOST = 8


@dataclass(frozen=True)
class Part:
    name: str
    training: Ids
    test: Ids


def parts_of(split: DataSplit, targets: Targets, labels: Sequence[str], given: Sequence[str]) -> list[Part]:
    """`given` holds each example's value of the fold field."""
    if split.fold_field:
        tests = _given_tests(split.fold_field, given)
    else:
        fewest = require_enough(split, targets, labels)
        count = split.folds or min(_USUAL_FOLDS, fewest)
        if split.holdout:
            tests = {"test": dealt(targets, np.array([1 - split.holdout, split.holdout]), split.seed) == 1}
        else:
            fold_of = dealt(targets, np.full(count, 1 / count), split.seed)
            tests = {f"fold {fold + 1}": fold_of == fold for fold in range(count)}
    parts = [
        Part(name, np.flatnonzero(~test), np.flatnonzero(test)) for name, test in tests.items() if test.any()
    ]
    _require_every_class(parts, targets, labels)
    return parts


def dealt(targets: Targets, shares: NDArray[np.float64], seed: int) -> Ids:
    """Each example's fold. The largest groups go first, each to the fold that most lacks its classes."""
    _, groups = np.unique(targets.groups, return_inverse=True)
    portions = np.zeros((groups.max() + 1, targets.truth.shape[1]), np.float32)
    rows, classes = np.nonzero(targets.truth)
    np.add.at(portions, (groups[rows], classes), 1 / targets.truth.sum(axis=0)[classes])
    sizes = np.bincount(groups)
    shuffled = np.random.default_rng(seed).permutation(len(portions))
    filled = np.zeros((len(shares), portions.shape[1]))
    held = np.zeros(len(shares))
    fold_of = np.empty(len(portions), np.int64)
    for group in shuffled[np.argsort(-portions.max(axis=1)[shuffled], kind="stable")]:
        # A fold's size only breaks ties.
        fold = fold_of[group] = (filled @ portions[group] + 1e-15 * held).argmin()
        filled[fold] += portions[group] / shares[fold]
        held[fold] += sizes[group] / shares[fold]
    return fold_of[groups]


def groups_by_class(targets: Targets) -> list[int]:
    return [len(np.unique(targets.groups[members])) for members in targets.truth.T]


def require_enough(split: DataSplit, targets: Targets, labels: Sequence[str]) -> int:
    """Returns the fewest groups that a class has."""
    least = split.folds or (2 if split.holdout or split.fold_field else _FEWEST_FOLDS)
    counts = groups_by_class(targets)
    short = [
        f"'{label}' has {_size(examples, groups)}"
        for label, examples, groups in zip(labels, targets.truth.sum(axis=0).tolist(), counts, strict=True)
        if groups < least
    ]
    if short:
        more = f", and {len(short) - _NAMED_AT_MOST} more classes" if len(short) > _NAMED_AT_MOST else ""
        raise InvalidInput(
            f"too few examples to test on: {', '.join(short[:_NAMED_AT_MOST])}{more}. Each class needs {least} "
            "that are not of one image, object or set of duplicates; label more, or leave the class out"
        )
    return min(counts)


def _size(examples: int, groups: int) -> str:
    said = f"{examples} example{'s' * (examples != 1)}"
    return said if groups == examples else f"{said} in {groups} group{'s' * (groups != 1)}"


def _given_tests(field: str, given: Sequence[str]) -> dict[str, NDArray[np.bool_]]:
    values = np.array([value.strip().casefold() for value in given])
    names = set(values.tolist())
    if names & _TRAINING_NAMES:
        for test_names in _TEST_NAMES:
            if names & test_names:
                return {"test": np.isin(values, list(test_names))}
        raise InvalidInput(f"'{field}' marks some images as train, but none as test or validation")
    if not 2 <= len(names) <= FOLDS:
        raise InvalidInput(f"'{field}' must name from 2 to {FOLDS} folds, and it names {len(names)}")
    return {f"fold {name}": values == name for name in sorted(names, key=lambda name: (len(name), name))}


def _require_every_class(parts: Sequence[Part], targets: Targets, labels: Sequence[str]) -> None:
    tested = np.zeros(len(labels), bool)
    for part in parts:
        tested |= targets.truth[part.test].any(axis=0)
        if not (learnt := targets.truth[part.training].any(axis=0)).all():
            raise InvalidInput(
                f"every example of '{labels[int(learnt.argmin())]}' is in the part '{part.name}', so none is left to "
                "learn it from; label more, or leave the class out"
            )
    if not tested.all():
        raise InvalidInput(
            f"no example of '{labels[int(tested.argmin())]}' is in a test part; label more, or leave the class out"
        )

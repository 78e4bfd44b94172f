"""Measures of pooled predictions, as worked out inside a worker."""

import statistics
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deeptag.classification.arrays import Probabilities, Targets, Truth, decided
from deeptag.classification.splitting import groups_by_class
from deeptag.core.classification_reports import ClassMeasures, Measures, Scores

Draws = NDArray[np.float64]
"""A row for the examples as they are, and then one for each resampling of their groups."""

_RESAMPLINGS = 1000
_AT_ONCE = 50
_Z_SQUARED = 1.96**2
_BINS = 10


def scores(probabilities: Probabilities, targets: Targets, labels: Sequence[str], seed: int) -> Scores:
    truth, predicted = targets.truth, decided(probabilities, targets.multi_label)
    ranked = np.take_along_axis(truth, np.argsort(-probabilities, axis=1, kind="stable")[:, :3], axis=1)
    overall = {"accuracy": (truth == predicted).all(axis=1)}
    overall |= {f"recall_at_{k}": ranked[:, :k].any(axis=1) for k in (1, 2, 3)}
    facts = [np.ones((len(truth), 1), bool), np.stack(list(overall.values()), axis=1)]
    total, right, *counts = _resampled([*facts, truth & predicted, truth, predicted], targets, seed)
    groups, class_groups = len(np.unique(targets.groups)), groups_by_class(targets)
    shares = dict(zip(overall, (right / total).T, strict=True))
    each = _measures(total, *counts)
    pooled = _measures(total[:, 0] * len(labels), *(count.sum(axis=1) for count in counts))
    # In a mean over classes the rarest counts as much as any, so its few groups set the uncertainty.
    macro_groups = min(groups, len(labels) * statistics.harmonic_mean(class_groups))
    return Scores(
        examples=len(truth),
        groups=groups,
        **_with_intervals(shares, groups),
        macro=Measures(**_with_intervals({name: _mean(draws) for name, draws in each.items()}, macro_groups)),
        micro=Measures(**_with_intervals(pooled, groups)),
        classes=[
            ClassMeasures(
                label=label,
                examples=int(truth[:, place].sum()),
                groups=class_groups[place],
                **_with_intervals(
                    {name: draws[:, place] for name, draws in each.items()}, class_groups[place]
                ),
            )
            for place, label in enumerate(labels)
        ],
        confusion=None if targets.multi_label else _confusion(truth, predicted),
        **_calibration(probabilities, targets, predicted),
    )


def _resampled(facts: Sequence[Truth], targets: Targets, seed: int) -> list[Draws]:
    """Column sums. Whole groups are drawn, since the shots of one statue are right or wrong together."""
    from scipy import sparse

    _, groups = np.unique(targets.groups, return_inverse=True)
    count = int(groups.max()) + 1
    members = sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
    by_group = (members @ sparse.hstack([sparse.csr_array(fact) for fact in facts])).T
    rng = np.random.default_rng(seed)
    sums = [by_group @ np.ones((count, 1))]
    for _ in range(_RESAMPLINGS // _AT_ONCE):
        drawn = [np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(_AT_ONCE)]
        sums.append(by_group @ np.stack(drawn, axis=1))
    return np.split(np.hstack(sums).T, np.cumsum([fact.shape[1] for fact in facts[:-1]]), axis=1)


def _measures(total: Draws, hits: Draws, given: Draws, predicted: Draws) -> dict[str, Draws]:
    """Not a number in a resampling that drew none of a class."""
    with np.errstate(divide="ignore", invalid="ignore"):
        recall = hits / given
        specificity = np.nan_to_num(1 - (predicted - hits) / (total - given), nan=1)
        found = {
            "precision": np.nan_to_num(hits / predicted),
            "recall": recall,
            "specificity": specificity,
            "balanced_accuracy": (recall + specificity) / 2,
            "f1": 2 * hits / (given + predicted),
        }
    return {name: np.where(given > 0, draws, np.nan) for name, draws in found.items()}


def _mean(by_class: Draws) -> Draws:
    return np.asarray(np.nanmean(by_class, axis=1))


def _with_intervals(measures: dict[str, Draws], groups: float) -> dict[str, Any]:
    """Resampling a faultless result shows no spread, so no interval is narrower than Wilson's for one."""
    sure = groups / (groups + _Z_SQUARED)
    intervals = {}
    for name, draws in measures.items():
        low, high = np.nanquantile(draws, [0.025, 0.975])
        intervals[name] = (min(low, draws[0], sure), max(high, draws[0], 1 - sure))
    return {name: draws[0] for name, draws in measures.items()} | {"intervals": intervals}


def _confusion(truth: Truth, predicted: Truth) -> list[list[int]]:
    size = truth.shape[1]
    cells = np.bincount(truth.argmax(axis=1) * size + predicted.argmax(axis=1), minlength=size**2)
    return list(cells.reshape(size, size).tolist())


def _calibration(probabilities: Probabilities, targets: Targets, predicted: Truth) -> dict[str, Any]:
    truth = targets.truth
    if targets.multi_label:
        stated, happened = probabilities.ravel(), truth.ravel()
        granted = np.where(happened, stated, 1 - stated)
    else:
        stated, happened, granted = probabilities[predicted], truth[predicted], probabilities[truth]
    bins = np.minimum((stated * _BINS).astype(int), _BINS - 1)
    return {
        "log_loss": float(-np.log(np.maximum(granted, 1e-7)).mean()),
        "calibration_error": float(np.abs(np.bincount(bins, stated - happened)).sum() / len(stated)),
    }

"""Takes a validation part from the training part, in whole groups and with each class in its share."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from deeptag.classification.training.task import Example
from deeptag.core.arrays import Ids

_NO_LABEL = -1


def split(examples: Sequence[Example], share: float, seed: int) -> tuple[Ids, Ids]:
    """The rows to train on, and those to validate on. At least half of every class stays for training."""
    groups = _shuffled_groups(examples, seed) if share else []
    counts = [
        Counter(label for row in rows for label in examples[row].labels or (_NO_LABEL,)) for rows in groups
    ]
    totals: Counter[int] = Counter()
    for count in counts:
        totals.update(count)
    held: Counter[int] = Counter()
    held_out = np.zeros(len(examples), bool)

    def take_within(group: int, most: float) -> None:
        if all(held[label] + more <= most * totals[label] for label, more in counts[group].items()):
            held.update(counts[group])
            held_out[groups[group]] = True

    for group in range(len(groups)):
        take_within(group, share)
    # A class whose groups all exceed its share gives its smallest.
    for group in sorted(range(len(groups)), key=lambda group: len(groups[group])):
        if any(not held[label] for label in counts[group]):
            take_within(group, 0.5)
    return np.flatnonzero(~held_out), np.flatnonzero(held_out)


def _shuffled_groups(examples: Sequence[Example], seed: int) -> list[list[int]]:
    members = defaultdict(list)
    for row, example in enumerate(examples):
        members[(row,) if example.group is None else example.group].append(row)
    groups = list(members.values())
    return [groups[index] for index in np.random.default_rng(seed).permutation(len(groups))]

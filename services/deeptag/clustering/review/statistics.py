"""Agreement between reviewers, consistency within clusters, and the choice among solutions."""

import itertools
import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import TypeVar

from deeptag.core.review_reports import Agreement, ClusterConsistency, Consistency, Difference, Spread
from deeptag.core.reviews import Pass

Answer = TypeVar("Answer", bound=Hashable)

LEAST_CONSISTENCY = 0.5


def spread(values: Iterable[float | None]) -> Spread | None:
    known = [value for value in values if value is not None]
    return Spread(minimum=min(known), maximum=max(known), mean=fmean(known)) if known else None


def agreement(a: Pass, b: Pass, counts: Mapping[tuple[Answer, Answer], int]) -> Agreement | None:
    """From how often each pair of answers was given. None if the two judged no image in common."""
    total = sum(counts.values())
    if total == 0:
        return None
    by_a, by_b = Counter[Answer](), Counter[Answer]()
    for (first, second), count in counts.items():
        by_a[first] += count
        by_b[second] += count
    observed = sum(count for (first, second), count in counts.items() if first == second) / total
    by_chance = sum(by_a[answer] * by_b[answer] for answer in by_a) / total**2
    kappa = (observed - by_chance) / (1 - by_chance) if by_chance < 1 else None
    return Agreement(a=a, b=b, images=total, agreement=observed, kappa=kappa)


def consistency(samples: Mapping[int, Sequence[int]], labels: Mapping[str, Mapping[int, str]]) -> Consistency:
    """`samples` holds each cluster's image ids, and `labels` each coder's label for each image."""
    clusters = [_of_cluster(number, sample, labels) for number, sample in samples.items()]
    shares = [cluster.consistency for cluster in clusters if cluster.sampled]
    agreements, sampled = [], set(itertools.chain(*samples.values()))
    for (a, by_a), (b, by_b) in itertools.combinations(labels.items(), 2):
        both = by_a.keys() & by_b.keys() & sampled
        counts = Counter((by_a[image].casefold(), by_b[image].casefold()) for image in both)
        agreements.append(agreement(Pass(reviewer=a, round=1), Pass(reviewer=b, round=1), counts))
    overall = None if None in shares else spread(shares)
    return Consistency(
        clusters=clusters, overall=overall, agreements=[found for found in agreements if found]
    )


def chosen(solutions: Mapping[int, Consistency]) -> int | None:
    """Discard a solution with a cluster whose majority is under half; of the rest, take the highest mean."""
    fit = {
        run_id: (found.overall.mean, found.overall.minimum)
        for run_id, found in solutions.items()
        if found.overall and found.overall.minimum >= LEAST_CONSISTENCY
    }
    return max(fit, key=fit.__getitem__, default=None)


def differences(solutions: Mapping[int, Consistency]) -> list[Difference]:
    """A z-test for each pair. The clusters are fixed, and the samples drawn from them are what varies."""
    estimates = sorted(
        (
            (found.overall.mean, _variance(found), run_id)
            for run_id, found in solutions.items()
            if found.overall
        ),
        key=lambda estimate: -estimate[0],
    )
    found = [
        Difference(
            a=a, b=b, difference=high - low, p_value=math.erfc((high - low) / math.sqrt(2 * (of_a + of_b)))
        )
        for (high, of_a, a), (low, of_b, b) in itertools.combinations(estimates, 2)
    ]
    corrected = 0.0
    for place, pair in enumerate(sorted(found, key=lambda pair: pair.p_value)):
        pair.p_value = corrected = max(corrected, min(1, (len(found) - place) * pair.p_value))
    return found


def _of_cluster(
    number: int, sample: Sequence[int], labels: Mapping[str, Mapping[int, str]]
) -> ClusterConsistency:
    given = [[own[image] for image in sample if image in own] for own in labels.values()]
    finished = [Counter(map(str.casefold, own)) for own in given if own and len(own) == len(sample)]
    every = list(itertools.chain(*given))
    times = Counter(map(str.casefold, every))
    return ClusterConsistency(
        number=number,
        sampled=len(sample),
        labelled=max(map(len, given), default=0),
        label=max(every, key=lambda label: times[label.casefold()], default=None),
        consistency=fmean(max(counts.values()) / len(sample) for counts in finished) if finished else None,
    )


def _variance(solution: Consistency) -> float:
    """Of the mean. One success and one failure are added to each sample, so that a perfect one is not certain."""
    samples = [(one.consistency, one.sampled) for one in solution.clusters if one.consistency is not None]
    shares = [((share * size + 1) / (size + 2), size + 2) for share, size in samples]
    return sum(share * (1 - share) / size for share, size in shares) / len(shares) ** 2

"""What an image's neighbours say about its tags in one facet, as run inside a worker."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from deeptag.clustering.features import Features
from deeptag.clustering.neighbours import most_similar
from deeptag.core.arrays import Ids, Vectors
from deeptag.core.geometry import unit
from deeptag.core.tagging import Action

FEWEST_HOLDERS = 5
# A rare tag could never win a vote among many, so each is judged by as many as it has holders, or fewer.
_VOTERS = (4, 12, 30)
_TEMPERATURE = 0.1
# A tag whose holders do not look alike, such as a donor's name, is not judged by looks.
_VISIBLE_SUPPORT = 0.35
_DOUBTFUL_BELOW = 0.35
_MISSING_ABOVE = 0.7
_CLOSENESS_SLACK = 0.05
_SINGLE_VALUED_SHARE = 0.95
_PREVAILING_SHARE = 0.3

_Missing = tuple[int, int, float]
"""An image's row, a tag's number and the score."""


@dataclass(frozen=True)
class Facet:
    given: Ids
    """Pairs of an image's row and a tag's number."""
    broader: Ids
    """Pairs of a tag's number and that of a broader tag."""
    tag_count: int


@dataclass(frozen=True)
class Finding:
    row: int
    action: Action
    tag: int
    score: float
    instead: int | None = None


def findings(features: Features, facet: Facet) -> list[Finding]:
    from scipy import sparse

    given = _matrix(facet.given, (features.count, facet.tag_count))
    broader = _matrix(facet.broader, (facet.tag_count, facet.tag_count))
    held = sparse.csr_array((given + given @ broader) > 0, dtype=np.float32)
    points = np.concatenate(list(features.each_block(lambda _, block: unit(block))))
    support, closeness = _votes(points, held, features.threads)
    holders = held.sum(axis=0)
    typical = (support * held).sum(axis=0) / holders.clip(1)
    judged = (holders >= FEWEST_HOLDERS) & (typical >= _VISIBLE_SUPPORT)

    missing: dict[int, dict[int, float]] = {}
    for row, tag, score in _among_the_tagged(points, held, list(_missing(support, held, closeness, judged))):
        missing.setdefault(row, {})[tag] = score
    implied = {(int(narrow), int(broad)) for narrow, broad in facet.broader}
    for row, scores in missing.items():
        missing[row] = {
            tag: score
            for tag, score in scores.items()
            if not any((other, tag) in implied for other in scores)
        }

    rows, tags = facet.given.T
    ratios = support[rows, tags] / typical[tags].clip(1e-9)
    found = []
    for place in np.flatnonzero(judged[tags] & (ratios < _DOUBTFUL_BELOW)):
        row, rivals = int(rows[place]), missing.get(int(rows[place]), {})
        instead = max(rivals, key=rivals.__getitem__, default=None)
        if instead is not None:
            del rivals[instead]
        found.append(Finding(row, "remove", int(tags[place]), float(1 - ratios[place]), instead))
    counts = np.bincount(rows, minlength=features.count)
    # Where an image has one tag of the facet, a second would be a contradiction rather than an addition.
    single_valued = (counts[counts > 0] == 1).mean() >= _SINGLE_VALUED_SHARE
    own = dict(zip(rows.tolist(), tags.tolist(), strict=True))
    return found + [
        Finding(row, "add", tag, score)
        for row, scores in missing.items()
        for tag, score in scores.items()
        if not (single_valued and row in own) or (tag, own[row]) in implied
    ]


def _votes(points: Vectors, held: Any, threads: int) -> tuple[Any, Vectors]:
    """For each image: the weighted share of its neighbours that hold each tag, and how near the nearest are."""
    from scipy import sparse

    # An image with no tag of the facet says nothing, neither for a tag nor against it.
    voters = np.flatnonzero(np.diff(held.indptr))
    count = min(_VOTERS[-1], len(voters) - 1)
    places, cosines = most_similar(points, points[voters], count + 1, threads)
    others = np.argsort(voters[places] == np.arange(len(points))[:, None], axis=1, kind="stable")[:, :count]
    nearest, cosines = np.take_along_axis(voters[places], others, 1), np.take_along_axis(cosines, others, 1)
    level = (np.searchsorted(_VOTERS, held.sum(axis=0)) - 1).clip(0)
    support = sparse.csr_array(held.shape, dtype=np.float32)
    for place, size in enumerate(min(size, count) for size in _VOTERS):
        # Measured from the second, so that a single copy of the image cannot outvote all the others.
        weights = np.exp((cosines[:, :size] - cosines[:, 1:2]).clip(max=0) / _TEMPERATURE)
        shares = (weights / weights.sum(axis=1, keepdims=True)).ravel()
        ballots = sparse.csr_array(
            (shares, nearest[:, :size].ravel(), np.arange(len(points) + 1) * size), shape=(len(points),) * 2
        )
        support += ballots @ sparse.csr_array(held * (level == place))
    return sparse.csr_array(support), cosines[:, : _VOTERS[0]].mean(axis=1)


def _missing(support: Any, held: Any, closeness: Vectors, judged: Any) -> Iterator[_Missing]:
    """Only for an image about as near its neighbours as the tag's holders are; any image has some nearest."""
    by_tag, lacking = held.tocsc(), (support - support * held).tocsc()
    for tag in np.flatnonzero(judged).tolist():
        holders = by_tag.indices[by_tag.indptr[tag] : by_tag.indptr[tag + 1]]
        near_enough = np.quantile(closeness[holders], 0.05) - _CLOSENESS_SLACK
        column = slice(lacking.indptr[tag], lacking.indptr[tag + 1])
        rows, scores = lacking.indices[column], lacking.data[column].clip(max=1)
        kept = (scores >= _MISSING_ABOVE) & (closeness[rows] >= near_enough)
        yield from (
            (row, tag, score) for row, score in zip(rows[kept].tolist(), scores[kept].tolist(), strict=True)
        )


def _among_the_tagged(points: Vectors, held: Any, found: list[_Missing]) -> list[_Missing]:
    """A tag with few rivals, as when one cluster has been tagged, wins votes far from its holders too.

    So it is suggested only where the tagged images are at least half as dense as around its holders.
    """
    tagged = np.diff(held.indptr) > 0
    prevailing = {tag for _, tag, _ in found}.intersection(
        np.flatnonzero(held.sum(axis=0) >= _PREVAILING_SHARE * tagged.sum()).tolist()
    )
    if tagged.all() or not prevailing:
        return found
    asked = np.union1d(np.flatnonzero(tagged), [row for row, _, _ in found])
    nearest, _ = most_similar(points[asked], points, min(_VOTERS[1] + 1, len(points)))
    density = np.zeros(len(points))
    density[asked] = (tagged[nearest] & (nearest != asked[:, None])).mean(axis=1)
    least = {tag: np.median(density[held[:, [tag]].nonzero()[0]]) / 2 for tag in prevailing}
    return [(row, tag, score) for row, tag, score in found if density[row] >= least.get(tag, 0)]


def _matrix(pairs: Ids, shape: tuple[int, int]) -> Any:
    from scipy import sparse

    return sparse.csr_array((np.ones(len(pairs), np.float32), tuple(pairs.T)), shape=shape)

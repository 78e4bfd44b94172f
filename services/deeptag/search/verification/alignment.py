"""Guesses at the transform that lays one picture on another. The pixels judge them afterwards."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

import cv2
import numpy as np
from numpy.typing import NDArray

from deeptag.search.verification.fingerprint import Fingerprint
from deeptag.search.verification.geometry import Points, Transform, moved, outline, stretch

NEAREST_RATIO = 0.88
MIN_SUPPORT = 4
MAX_MATCHES = 160
MAX_GUESSES = 3  # A shared watermark or frame can outvote the picture itself.
TOLERANCE = 3.0
MIN_THUMBNAIL_CORRELATION = 0.8


@dataclass(frozen=True)
class Alignment:
    a_to_b: Transform
    support: int
    """How many keypoints it brings together."""


def alignments(a: Fingerprint, b: Fingerprint) -> Iterator[Alignment]:
    """A few distinct ones, the best supported first. Lazily, because for most copies the first will do."""
    tried: list[Points] = []
    for alignment in chain(_by_keypoints(a, b), _by_whole_frame(a, b)):
        places = moved(outline(a.grey), alignment.a_to_b)
        if all(abs(places - other).max() > 2 * TOLERANCE for other in tried):
            tried.append(places)
            yield alignment


def _by_keypoints(a: Fingerprint, b: Fingerprint) -> Iterator[Alignment]:
    if min(len(a.keypoints), len(b.keypoints)) < MIN_SUPPORT:
        return
    ways = (_one_way(a, b, cosines, bool(mirrored)) for mirrored, cosines in enumerate(_cosines(a, b)))
    most = 0
    for alignment in islice(heapq.merge(*ways, key=lambda found: -found.support), MAX_GUESSES):
        most = max(most, alignment.support)
        if alignment.support * 10 >= most:
            yield alignment


def _one_way(
    a: Fingerprint, b: Fingerprint, cosines: NDArray[np.float32], mirrored: bool
) -> Iterator[Alignment]:
    in_a, in_b = _distinct_matches(cosines)
    source = a.keypoints[in_a]
    if mirrored:
        source = source * np.array([-1, 1, 1, -1], np.float32) + np.array([0, 0, 0, 180], np.float32)
    for transform, support in _consensuses(source, b.keypoints[in_b]):
        yield Alignment(transform * (-1 if mirrored else 1, 1, 1), support)


def _cosines(a: Fingerprint, b: Fingerprint) -> NDArray[np.float32]:
    """Of every descriptor of a with every one of b: as a is, then mirrored. Both for the price of one."""
    cosines = np.empty((2, len(a.keypoints), len(b.keypoints)), np.float32)
    for ours, theirs, product in zip(a.descriptors, b.descriptors, cosines, strict=True):
        np.matmul(ours, theirs.T, out=product)
    kept, negated = cosines
    kept += negated
    cv2.addWeighted(kept, 1, negated, -2, 0, dst=negated)
    return cosines


def _distinct_matches(cosines: NDArray[np.float32]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Rows and columns of matches that stand out from the runner-up, one a column. Spoils `cosines`."""
    rows, columns = np.arange(len(cosines)), cosines.argmax(axis=1)
    best = cosines[rows, columns]
    cosines[rows, columns] = -1
    ratios = (1.001 - best) / (1.001 - cosines[rows, cosines.argmax(axis=1)])
    rows = np.argsort(ratios, kind="stable")[: np.count_nonzero(ratios < NEAREST_RATIO**2)]
    firsts = np.sort(np.unique(columns[rows], return_index=True)[1])
    rows = rows[firsts[:MAX_MATCHES]]
    return rows, columns[rows]


def _consensuses(source: Points, target: Points) -> Iterator[tuple[Transform, int]]:
    if len(source) < MIN_SUPPORT:
        return
    agrees = _agreement_of_matches(source, target)
    for _ in range(MAX_GUESSES):
        voters = np.flatnonzero(agrees[agrees.sum(axis=1).argmax()])
        # SIFT repeats a point for each of its directions; those are one vote.
        places = voters[np.unique(source[voters, 0], return_index=True)[1]]
        if len(places) < MIN_SUPPORT:
            return
        transform, inliers = _fit(source[places, :2], target[places, :2])
        if transform is None or inliers.sum() < MIN_SUPPORT:
            return
        yield transform, int(inliers.sum())
        spent = np.isin(source[:, 0], source[places[inliers], 0])
        agrees[spent] = agrees[:, spent] = False


def _agreement_of_matches(source: Points, target: Points) -> NDArray[np.bool_]:
    """One match implies a shift, a turn and a scale. Row i tells which matches roughly obey those of i."""
    start, end = source[:, 0] + 1j * source[:, 1], target[:, 0] + 1j * target[:, 1]
    turn = target[:, 2] / source[:, 2] * np.exp(1j * np.radians(target[:, 3] - source[:, 3]))
    expected = turn[:, None] * (start - start[:, None])
    near = np.abs(end - end[:, None] - expected) < 0.3 * np.abs(expected) + 2 * TOLERANCE
    alike = np.abs(turn - turn[:, None]) < 0.45 * np.abs(turn)[:, None]
    return np.asarray(near & alike)


def _fit(source: Points, target: Points) -> tuple[Transform | None, NDArray[np.bool_]]:
    """The simplest of similarity, affine and perspective that no freer one clearly beats."""
    best, inliers = None, np.zeros(len(source), bool)
    for estimate, needed in (
        (cv2.estimateAffinePartial2D, 2),
        (cv2.estimateAffine2D, 6),
        (cv2.findHomography, 12),
    ):
        if len(source) < needed or inliers.mean() > 0.9:
            break
        matrix, mask = estimate(
            source, target, method=cv2.RANSAC, ransacReprojThreshold=TOLERANCE, maxIters=60
        )
        if matrix is not None and mask.sum() > 1.1 * inliers.sum() + 1:
            best, inliers = np.vstack([matrix, (0, 0, 1)])[:3], mask.ravel() > 0
    return best, inliers


def _by_whole_frame(a: Fingerprint, b: Fingerprint) -> Iterator[Alignment]:
    """For pictures with too few keypoints: the best of the eight ways to lay one frame on the other."""
    ours, theirs = a.thumbnail, b.thumbnail
    ways = [(swap, x, y) for swap in (False, True) for x in (1, -1) for y in (1, -1)]
    correlations = [np.vdot((ours.T if swap else ours)[::y, ::x], theirs) for swap, x, y in ways]
    if max(correlations) < MIN_THUMBNAIL_CORRELATION:
        return
    swap, x, y = ways[np.argmax(correlations)]
    turn = np.diag([x, y, 1.0])[:, [1, 0, 2] if swap else [0, 1, 2]]
    # In a plane of one pixel the origin is the centre.
    yield Alignment(stretch((1, 1), b.grey.shape) @ turn @ stretch(a.grey.shape, (1, 1)), 0)

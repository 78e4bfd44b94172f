"""Following small patches from one overlaid picture into the other, to a fraction of a pixel."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from deeptag.search.verification.geometry import Plane, Points, Transform, inverse, moved
from deeptag.search.verification.overlay import Overlay

GRID = 16
MIN_TRACKS = 12
MAX_PATCH_ERROR = 0.72  # Of the contrast of the fainter patch: a correlation of about 0.75.


@dataclass(frozen=True)
class Fit:
    a_to_b: Transform
    drift: float
    """Pixels by which patches miss the fit. Depth and motion cause drift; editing does not."""
    bend: float
    """Pixels by which the fit departs from a mere shift, turn and scaling."""


def closer_fit(overlay: Overlay) -> Fit | None:
    """None if too few patches can be followed."""
    starts, ends = tracks(overlay)
    if len(starts) < MIN_TRACKS:
        return None
    correction, _ = cv2.findHomography(starts, ends, cv2.RANSAC, 0.8, maxIters=100)
    if correction is None:
        return None
    correction = np.asarray(correction, np.float64)
    a_to_b = inverse(overlay.b_to_canvas) @ correction @ overlay.a_to_canvas
    fitted = moved(starts, correction)
    drift = float(np.quantile(np.linalg.norm(fitted - ends, axis=1), 0.6))
    in_a, in_b = moved(starts, inverse(overlay.a_to_canvas)), moved(fitted, inverse(overlay.b_to_canvas))
    return Fit(a_to_b, drift, _unlike_in_shape(in_a, in_b) * float(np.linalg.norm(starts.std(axis=0))))


def tracks(overlay: Overlay) -> tuple[Points, Points]:
    a, b = trackable(overlay.detail_a), trackable(overlay.detail_b)
    height, width = a.shape
    step = max(3, round(math.sqrt(a.size) / GRID))
    grid = np.mgrid[step // 2 : width : step, step // 2 : height : step].reshape(2, -1).T
    starts = grid[overlay.inside[grid[:, 1], grid[:, 0]] > 0].astype(np.float32)
    if not len(starts):
        return starts, starts
    stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.02
    ends, followed, errors = cv2.calcOpticalFlowPyrLK(
        a, b, starts, starts.copy(), winSize=(16, 16), maxLevel=1, criteria=stop, minEigThreshold=0.05
    )
    columns, rows = starts.astype(int).T
    contrast = np.minimum(
        *(cv2.blur(cv2.absdiff(plane, np.full_like(plane, 128)), (16, 16)) for plane in (a, b))
    )
    errors = np.where(followed, errors, np.inf).ravel()
    good = errors < MAX_PATCH_ERROR * contrast[rows, columns]
    # Noisy patches and straight edges slide, so keep the surest where there are plenty.
    grip = np.sqrt(np.maximum(cv2.cornerMinEigenVal(a, 15)[rows, columns], 1e-9))
    ranked = np.flatnonzero(good)[np.argsort(errors[good] / grip[good], kind="stable")]
    best = ranked[: max(2 * MIN_TRACKS, round(0.7 * len(ranked)))]
    return starts[best], ends[best]


def trackable(detail: Plane) -> Plane:
    """Tracking assumes equal contrast, which toning breaks."""
    contrast = cv2.blur(np.abs(detail), (11, 11))
    faint = np.clip(0.7 * contrast.mean(), 0.3, 1.5)  # Or the noise of a plain ground would be followed.
    return np.asarray(np.clip(128 + 45 * detail / (contrast + faint), 0, 255), np.uint8)


def _unlike_in_shape(ours: Points, theirs: Points) -> float:
    """The Procrustes distance between two sets of points, from 0 to 1."""
    first, second = (points.astype(float) - points.astype(float).mean(axis=0) for points in (ours, theirs))
    likeness = np.linalg.norm(first.T @ second, "nuc") / (np.linalg.norm(first) * np.linalg.norm(second))
    return math.sqrt(max(0, 1 - likeness**2))

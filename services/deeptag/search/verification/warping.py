"""Bending one overlaid picture onto the other, where no plane transform does it."""

from dataclasses import replace

import cv2
import numpy as np

from deeptag.search.verification.geometry import Plane, Points
from deeptag.search.verification.overlay import Overlay
from deeptag.search.verification.tracking import MIN_TRACKS, trackable, tracks

MAX_MISS = 1 / 500
"""How far the typical patch may lie from the curve, as a share of the side."""


def bowed(overlay: Overlay) -> Overlay | None:
    """By one smooth curve, as an editor's four-corner distortion or lens correction does it."""
    rows, columns = np.indices(overlay.inside.shape, np.float32)
    terms = _quadratic_terms(columns / columns.max(), rows / rows.max())
    weights, result = np.zeros((6, 2)), overlay
    for _ in range(2):  # The corners are too far off to be followed until the rest has been bent.
        starts, ends = tracks(result)
        if len(starts) < 2 * MIN_TRACKS:
            return None
        x, y = starts.astype(int).T
        step = _robust_solution(terms[y, x], ends - starts)
        if (
            np.median(np.linalg.norm(terms[y, x] @ step - (ends - starts), axis=1))
            > MAX_MISS * overlay.inside.size**0.5
        ):
            return None
        weights += step
        result = _shifted(overlay, terms @ weights.astype(np.float32))
    return result


def flowed(overlay: Overlay) -> Overlay:
    """Patch by patch, as a step to one side does it to a scene with depth."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    flow.setFinestScale(1)
    flow.setPatchSize(12)
    flow.setPatchStride(6)
    return _shifted(overlay, flow.calc(trackable(overlay.detail_a), trackable(overlay.detail_b), None))  # type: ignore[call-overload]


def _quadratic_terms(x: Plane, y: Plane) -> Plane:
    return np.dstack([np.ones_like(x), x, y, x * x, x * y, y * y])


def _robust_solution(terms: Plane, shifts: Points) -> Plane:
    trust = np.ones((len(terms), 1))
    for _ in range(6):
        solution = np.linalg.lstsq(terms * trust, shifts * trust)[0]
        trust = 1 / np.hypot(0.2, np.linalg.norm(terms @ solution - shifts, axis=1, keepdims=True))
    return solution


def _shifted(overlay: Overlay, shifts: Plane) -> Overlay:
    rows, columns = np.indices(overlay.inside.shape, np.float32)
    x, y = columns + shifts[..., 0], rows + shifts[..., 1]
    grey, detail = (
        cv2.remap(plane, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        for plane in (overlay.greys[1], overlay.detail_b)
    )
    inside = overlay.inside & cv2.remap(overlay.inside, x, y, cv2.INTER_NEAREST)
    return replace(overlay, greys=(overlay.greys[0], grey), detail_b=detail, inside=inside)

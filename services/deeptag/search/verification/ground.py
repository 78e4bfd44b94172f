"""What lies between the edges: broad tones, and the grain of the paper.

Two sheets can bear the same ruling, stamp or watermark, so on a page the marks prove little. The paper does.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from deeptag.search.verification.geometry import Plane, centre, falloff
from deeptag.search.verification.overlay import Overlay

THICKEST_MARK = 9
DISTINCT_TONE = 10
MAX_SOLID_SHARE = 0.08
MARK_DETAIL = 2.5
MIN_BARE_SHARE = 0.02


@dataclass(frozen=True)
class Ground:
    tone_likeness: float
    """The correlation of the two pictures as a whole."""
    smoother: float = 0
    rougher: float = 0
    """The median deviation of the ground between the marks, in grey levels, in each picture."""
    grain_likeness: float = 0
    """How far that grain has the same sign in both, -1 to 1."""


def ground_of(overlay: Overlay) -> Ground:
    inside = overlay.inside > 0
    tone_likeness = _correlation(*(grey[inside] for grey in overlay.greys))
    marks = np.maximum(np.abs(overlay.detail_a), np.abs(overlay.detail_b)) > MARK_DETAIL
    bare = inside & (cv2.dilate(marks.astype(np.uint8), np.ones((9, 9), np.uint8)) == 0)
    if bare.sum() < MIN_BARE_SHARE * inside.sum():
        return Ground(tone_likeness)
    a, b = overlay.detail_a[bare], overlay.detail_b[bare]
    # Medians and signs, so that a faint mark here and there does not pass for grain.
    smoother, rougher = sorted(float(np.median(np.abs(grain))) for grain in (a, b))
    return Ground(tone_likeness, smoother, rougher, float(np.mean(np.sign(a * b))))


def is_page(overlay: Overlay) -> bool:
    """The middle of both pictures holds nothing but thin marks on one tone."""
    return all(_is_page(grey, overlay.inside > 0) for grey in overlay.greys)


def _correlation(a: Plane, b: Plane) -> float:
    return float(np.mean((a - a.mean()) * (b - b.mean())) / (a.std() * b.std() + 1e-4))


def _is_page(grey: Plane, inside: Plane) -> bool:
    """Closing wipes out dark marks, and opening light ones. On a page, one of them leaves nothing."""
    plane, brush = grey.astype(np.uint8), np.ones((THICKEST_MARK, THICKEST_MARK), np.uint8)
    inside = inside[::2, ::2]
    weights = falloff(inside, centre(inside)[0])[inside] ** 2
    wiped = (
        cv2.morphologyEx(plane, way, brush)[::2, ::2][inside] for way in (cv2.MORPH_CLOSE, cv2.MORPH_OPEN)
    )
    solids = (abs(left - np.median(left)) > DISTINCT_TONE for left in wiped)
    return any(np.average(solid, weights=weights) < MAX_SOLID_SHARE for solid in solids)

"""A map, in cells of a few pixels, of how the edges of two overlaid pictures compare."""

from dataclasses import dataclass

import cv2
import numpy as np

from deeptag.search.verification.covers import under_ink
from deeptag.search.verification.geometry import Plane
from deeptag.search.verification.overlay import Overlay

CELL = 4
FAINT_SLOPE = 0.3  # Grey levels a pixel; light compression leaves slopes below this.


@dataclass(frozen=True)
class EdgeMap:
    inside: Plane
    inked: Plane
    """How much of the cell lies under solid white or black that only one picture has."""
    likeness: Plane
    """Agreement of edge directions, -1 to 1."""
    both: Plane
    """How much of the cell has edges in both pictures, 0 to 1."""
    either: Plane
    lost: tuple[Plane, Plane]
    """For each picture, how much of the cell has edges that the other lacks and does not outshine."""


def edge_map(overlay: Overlay) -> EdgeMap:
    (ax, ay), (bx, by) = _gradient(overlay.detail_a), _gradient(overlay.detail_b)
    inside = overlay.inside.astype(np.float32)
    aa, bb, ab = (ax * ax + ay * ay) * inside, (bx * bx + by * by) * inside, (ax * bx + ay * by) * inside
    covered = _cells(inside) + 1e-6
    gain, faint = _gain_and_faint_slope(*(_cells(plane)[covered > 0.5] for plane in (aa, bb, ab)))
    aa, bb = aa * gain, bb / gain
    # Strengths level off at 1, so that neither toning nor a bold overlay sways them much.
    a_soft, b_soft = aa + faint**2, bb + faint**2
    a_strength, b_strength = aa / a_soft, bb / b_soft
    both = _cells(np.sqrt(a_strength * b_strength))
    lost_a = _cells(a_strength**2 * ((ab < 0.15 * aa) & (bb < 2 * aa)))
    lost_b = _cells(b_strength**2 * ((ab < 0.15 * bb) & (aa < 2 * bb)))
    return EdgeMap(
        inside=covered > 0.5,
        inked=_cells(under_ink(*overlay.greys).astype(np.float32)),
        likeness=_cells(ab / np.sqrt(a_soft * b_soft)) / (both + 1e-6),
        both=both / covered,
        either=_cells(np.maximum(a_strength, b_strength)) / covered,
        lost=(lost_a / covered, lost_b / covered),
    )


def _gradient(detail: Plane) -> tuple[Plane, Plane]:
    return cv2.Sobel(detail, cv2.CV_32F, 1, 0, scale=1 / 8), cv2.Sobel(detail, cv2.CV_32F, 0, 1, scale=1 / 8)


def _gain_and_faint_slope(aa: Plane, bb: Plane, ab: Plane) -> tuple[float, float]:
    """The contrast of b over that of a where they agree, and the slope that this pair's noise can reach."""
    alike = ab > 0.7 * np.sqrt(np.abs(aa * bb)) + 1e-3
    if not alike.any():
        return 1, FAINT_SLOPE
    gain = float(np.sqrt(np.median(bb[alike] / aa[alike])))
    residuals = (aa * gain + bb / gain - 2 * ab)[aa + bb > 1e-3]
    noise = float(np.sqrt(max(0, np.quantile(residuals, 0.2))))
    return gain, max(FAINT_SLOPE, min(1.5, 2 * noise))


def _cells(plane: Plane) -> Plane:
    side = 2 * CELL + 1
    return cv2.blur(plane, (side, side))[CELL // 2 :: CELL, CELL // 2 :: CELL]

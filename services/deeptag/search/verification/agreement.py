"""Where two overlaid pictures agree, and where they contradict each other."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from deeptag.search.verification.geometry import Plane
from deeptag.search.verification.overlay import Overlay

CELL = 4
FAINT_SLOPE = 0.35  # Grey levels a pixel; compression alone leaves slopes below this.
TEXTURED = 0.25
AGREES = 0.7
CONTRADICTS = 0.4


@dataclass(frozen=True)
class Agreement:
    likeness: float
    """Median agreement of edge directions, -1 to 1, where both pictures have edges."""
    central_likeness: float
    """The mean of that agreement, with most of the weight on the middle of the shared area."""
    agreeing: float
    """The share of the shared area that has the same edges in both."""
    central_agreeing: float
    """That share, with most of the weight on the middle."""
    contradiction: float
    """How far the worst object-sized patch near the middle has different edges in each, 0 to 1."""
    unmatched: float
    """The same, counting also edges that only one picture has."""


def cell_maps(overlay: Overlay) -> tuple[Plane, Plane, Plane, Plane]:
    (ax, ay, a_strength), (bx, by, b_strength) = _edges(overlay.detail_a), _edges(overlay.detail_b)
    inside = overlay.inside.astype(np.float32)
    covered = _cells(inside)
    both = _cells(a_strength * b_strength * inside)
    either = _cells(np.maximum(a_strength, b_strength) ** 2 * inside)
    likeness = _cells((ax * bx + ay * by) * inside) / (both + 1e-6)
    return likeness, both / (covered + 1e-6), either / (covered + 1e-6), covered > 0.5


def agreement_of(overlay: Overlay) -> Agreement | None:
    likeness, both, either, inside = cell_maps(overlay)
    textured = inside & (both > TEXTURED)
    if not textured.any():
        return None
    agrees = textured & (likeness > AGREES)
    middle = _middle(inside.shape) * inside
    return Agreement(
        likeness=float(np.median(likeness[textured])),
        central_likeness=float(np.average(likeness[textured], weights=(middle * both)[textured])),
        agreeing=float(agrees.sum() / inside.sum()),
        central_agreeing=float(middle[agrees].sum() / middle.sum()),
        contradiction=_worst_patch(textured & (likeness < CONTRADICTS)),
        unmatched=_worst_patch(inside & (either > 2 * TEXTURED) & (likeness < CONTRADICTS)),
    )


def _edges(detail: Plane) -> tuple[Plane, Plane, Plane]:
    """Gradients that level off at length 1, so that neither toning nor a bold overlay sways them much."""
    x, y = (cv2.Sobel(detail, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in (1, 0))
    squared = x * x + y * y
    scale = 1 / np.sqrt(squared + FAINT_SLOPE**2)
    return x * scale, y * scale, np.sqrt(squared) * scale


def _cells(plane: Plane) -> Plane:
    side = 2 * CELL + 1
    return cv2.blur(plane, (side, side))[CELL // 2 :: CELL, CELL // 2 :: CELL]


def _middle(shape: tuple[int, ...], spread: float = 0.2) -> Plane:
    rows, columns = (np.exp(-0.5 * (np.linspace(-0.5, 0.5, side) / spread) ** 2) for side in shape)
    return np.outer(rows, columns)


def _worst_patch(marked: Plane) -> float:
    side = max(3, round(0.2 * math.sqrt(marked.size)))
    density = cv2.blur(marked.astype(np.float32), (side, side), borderType=cv2.BORDER_CONSTANT)
    return float((density * np.minimum(1, 1.6 * _middle(marked.shape))).max())

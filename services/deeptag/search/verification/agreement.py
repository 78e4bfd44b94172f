"""How much of two overlaid pictures agrees, and whether any part contradicts it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from deeptag.search.verification.edges import EdgeMap
from deeptag.search.verification.geometry import Plane

TEXTURED = 0.25
AGREES = 0.7
DIFFERS = 0.35
PATCH = 0.2
"""The side of the smallest thing that counts as an object, over the side of the shared area."""


@dataclass(frozen=True)
class Agreement:
    """All but `peak` give most of their weight to the middle, where the subject is."""

    peak: float
    """The likeness of edge directions that the best quarter of the textured cells reach."""
    likeness: float
    """Its mean where both pictures have edges."""
    extent: float
    """The share of the area that has the same edges in both."""
    conflict: float
    """In the worst patch, how far each picture has edges that the other lacks. A watermark only adds edges."""
    gap: float
    """In the worst patch, the share that has edges and no agreement."""


def agreement_of(edges: EdgeMap) -> Agreement | None:
    textured = edges.inside & (edges.both > TEXTURED)
    if not textured.any():
        return None
    middle = _middle(textured.shape)
    differs = edges.inside & (edges.likeness < DIFFERS)
    conflict = np.minimum(
        *(_in_patches(lost * (edges.inside & (edges.likeness < AGREES))) for lost in edges.lost)
    )
    nearness = np.minimum(1, 2 * middle)
    return Agreement(
        peak=float(np.quantile(edges.likeness[textured], 0.75)),
        likeness=float(np.average(edges.likeness[textured], weights=(middle * edges.both)[textured])),
        extent=float(middle[textured & (edges.likeness > AGREES)].sum() / middle[edges.inside].sum()),
        conflict=float((nearness * conflict).max()),
        gap=float((nearness * _in_patches(differs & (edges.either > 0.4))).max()),
    )


def _middle(shape: tuple[int, ...]) -> Plane:
    rows, columns = (np.exp(-0.5 * (np.linspace(-0.5, 0.5, side) / 0.2) ** 2) for side in shape)
    return np.outer(rows, columns)


def _in_patches(plane: Plane) -> Plane:
    side = max(5, round(PATCH * math.sqrt(plane.size)))
    return cv2.blur(plane.astype(np.float32), (side, side), borderType=cv2.BORDER_CONSTANT)

"""How much of two overlaid pictures agrees, and whether any part contradicts it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from deeptag.search.verification.covers import Window, within_margins
from deeptag.search.verification.edges import CELL, edge_map
from deeptag.search.verification.geometry import Plane, Points, centre, falloff
from deeptag.search.verification.overlay import Overlay
from deeptag.search.verification.tones import retouched

TEXTURED = 0.25
TEXTURED_IN_ONE = 0.4
AGREES = 0.7
DIFFERS = 0.35
PATCH = 0.2
"""The side of a patch over the side of the shared area."""


@dataclass(frozen=True)
class Agreement:
    """Unless it says otherwise, a measure gives most of its weight to the middle, where the subject is."""

    peak: float
    """The likeness of edge directions that the best quarter of all the textured cells reach."""
    likeness: float
    """Its mean where both pictures have edges."""
    extent: float
    """The share of the area that has the same edges in both."""
    core: float
    """That share, in the very middle."""
    gap: float
    """In the worst patch, the share that has edges and no agreement."""
    conflict: float
    """In the worst patch, how far each picture has edges that the other lacks. A watermark only adds edges."""
    spot: float
    """The same for a patch the size of a small object."""
    speck: float
    """The same for a patch the size of a page number, anywhere."""
    retoned: float
    """The share of the area whose tones no one curve explains."""
    blot: float
    """How far an island of such tones, with no edges in common, fills a patch the size of a small object."""
    lopsidedness: float
    """How far from the middle the agreement lies, as a share of the side."""
    window: Window
    """The cells that no caption bar or mount covers."""

    @property
    def is_clean(self) -> bool:
        """Whatever fails to agree is too faint to count against the pair."""
        return self.gap < 0.3 and self.conflict < 0.05


def agreement_of(overlay: Overlay) -> Agreement | None:
    """None if nothing agrees."""
    edges = edge_map(overlay)
    textured = edges.inside & (edges.both > TEXTURED)
    agrees = textured & (edges.likeness > AGREES)
    if not agrees.any():
        return None
    differs = edges.inside & (edges.likeness < DIFFERS) & (edges.either > TEXTURED_IN_ONE)
    window = within_margins(agrees, differs)
    excused = np.ones_like(agrees)
    excused[window] = edges.inked[window] > 0.5
    judged = edges.inside & (agrees | ~excused)
    middle = _middle(agrees, overlay.centres / CELL) * edges.inside
    nearness, core = np.minimum(1, 2 * middle), middle**6
    lost_a, lost_b = (lost * (judged & ~agrees) for lost in edges.lost)
    large, small = (
        np.sqrt(nearness) * np.minimum(_in_patches(lost_a, size), _in_patches(lost_b, size))
        for size in (1.5 * PATCH, 0.5 * PATCH)
    )
    off_tone = _off_tone(overlay, judged & ~differs)
    return Agreement(
        peak=float(np.quantile(edges.likeness[textured & judged], 0.75)),
        likeness=float(np.average(edges.likeness, weights=middle * edges.both * (textured & judged))),
        extent=float(np.average(agrees, weights=middle)),
        core=float(core[agrees].sum() / max(core[judged].sum(), 0.4 * core.sum())),
        gap=float((nearness * _in_patches(differs & judged, PATCH)).max()),
        conflict=float((large * (1 - _in_patches(agrees, PATCH)) ** 2).max()),
        spot=float(small.max()),
        speck=float(np.minimum(lost_a, lost_b).max()),
        retoned=float(np.average(off_tone, weights=middle * judged)),
        blot=float((np.sqrt(nearness) * _in_patches(_islands(off_tone & ~agrees, edges.inside), 0.14)).max()),
        lopsidedness=float(np.hypot(*(np.argwhere(agrees).mean(axis=0) / agrees.shape - 0.5))),
        window=window,
    )


def _off_tone(overlay: Overlay, trusted: Plane) -> Plane:
    """Sampled once a cell, and not averaged over it, so that thin lettering stays thin."""
    a, b = (grey[CELL // 2 :: CELL, CELL // 2 :: CELL] for grey in overlay.greys)
    return retouched(a, b, trusted)


def _islands(marked: Plane, inside: Plane) -> Plane:
    """Without what reaches in from the rim, as a mount, a bar or the corner of a turned picture does."""
    _, labels = cv2.connectedComponents((marked & inside).astype(np.uint8), connectivity=4)
    rim = cv2.erode(inside.astype(np.uint8), np.ones((3, 3), np.uint8), borderValue=0) == 0
    return (labels > 0) & ~np.isin(labels, labels[rim], kind="table")


def _middle(agrees: Plane, centres: Points) -> Plane:
    """Around the centre of the shared area, or of a picture: a mount hides the rest of what it was cut from."""
    own = centre(agrees)[0]
    near = [
        point for point in centres if np.abs(point - own).max() > 1 and (abs(point - own) < own / 2).all()
    ]
    return max((falloff(agrees, point) for point in (own, *near)), key=lambda weights: weights[agrees].sum())


def _in_patches(plane: Plane, size: float) -> Plane:
    side = max(5, round(size * math.sqrt(plane.size)))
    return cv2.blur(plane.astype(np.float32), (side, side), borderType=cv2.BORDER_CONSTANT)

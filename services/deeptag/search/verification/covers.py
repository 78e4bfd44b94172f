"""What an editor lays over a picture: solid lettering, and caption bars or mounts along its sides."""

import cv2
import numpy as np

from deeptag.search.verification.geometry import Plane

WHITE, BLACK = 246, 9
MAX_MARGIN = 0.3

Window = tuple[slice, slice]


def under_ink(a: Plane, b: Plane) -> Plane:
    """Where one picture is pure white or black and the other is not, if the reverse hardly occurs.

    If it occurs both ways, that tone is their paper or backdrop, and what differs on it matters.
    """
    ink = np.zeros(a.shape, bool)
    for in_a, in_b in (a > WHITE, b > WHITE), (a < BLACK, b < BLACK):
        less, more = sorted((in_a & ~in_b, in_b & ~in_a), key=np.count_nonzero)
        if 4 * np.count_nonzero(less) < np.count_nonzero(more):
            ink |= more
    return cv2.dilate(ink.astype(np.uint8), np.ones((7, 7), np.uint8)) > 0


def within_margins(agrees: Plane, differs: Plane) -> Window:
    """Without the sides that differ from end to end. An object on a backdrop spans no whole side."""
    rows, columns = (_span(agrees.mean(axis), differs.mean(axis)) for axis in (1, 0))
    return rows, columns


def _span(agreeing: Plane, differing: Plane) -> slice:
    return slice(_margin(agreeing, differing), len(agreeing) - _margin(agreeing[::-1], differing[::-1]))


def _margin(agreeing: Plane, differing: Plane) -> int:
    first_agreeing = int(np.argmax(agreeing > 0.25 * agreeing.max()))
    covered = np.flatnonzero(differing[: min(first_agreeing, int(MAX_MARGIN * len(agreeing)))] > 0.25)
    return int(covered[-1]) + 1 if len(covered) else 0

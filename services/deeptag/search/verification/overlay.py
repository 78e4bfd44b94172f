"""Two pictures laid on each other, cut to what they share and brought to one resolution."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from deeptag.search.verification.geometry import (
    Plane,
    Points,
    Transform,
    area,
    centre,
    inverse,
    moved,
    shared_polygon,
    shift,
)

MIN_SHARED_PIXELS = 24 * 24


@dataclass(frozen=True)
class Overlay:
    a_to_b: Transform
    shared_in_a: Points
    shared_in_b: Points
    a_to_canvas: Transform
    b_to_canvas: Transform
    greys: tuple[Plane, Plane]
    detail_a: Plane
    detail_b: Plane
    centres: Points
    """Where the centre of each picture falls on the canvas."""
    inside: Plane
    """1 where both pictures have pixels, away from their edges."""


def overlay_of(a: Plane, b: Plane, a_to_b: Transform, max_area: int) -> Overlay | None:
    in_b = shared_polygon(a, b, a_to_b)
    if in_b is None:
        return None
    in_a = moved(in_b, inverse(a_to_b))
    pixels = min(area(in_a), area(in_b), max_area)
    if pixels < MIN_SHARED_PIXELS:
        return None
    # The canvas is upright in the picture that the shared area fills best: the one without mount or wall.
    upright_in_a = area(in_a) / a.size > area(in_b) / b.size
    to_canvas, size = _canvas(in_a if upright_in_a else in_b, pixels)
    a_to_canvas = to_canvas if upright_in_a else to_canvas @ a_to_b
    b_to_canvas = a_to_canvas @ inverse(a_to_b)
    inside = np.zeros(size[::-1], np.uint8)
    cv2.fillConvexPoly(inside, np.rint(moved(in_a, a_to_canvas)).astype(np.int32), 1)
    grey_a = _on_canvas(a, a_to_canvas, size, math.sqrt(pixels / area(in_a)))
    grey_b = _on_canvas(b, b_to_canvas, size, math.sqrt(pixels / area(in_b)))
    return Overlay(
        a_to_b,
        in_a,
        in_b,
        a_to_canvas,
        b_to_canvas,
        (grey_a, grey_b),
        _detail(grey_a),
        _detail(grey_b),
        np.vstack([moved(centre(a), a_to_canvas), moved(centre(b), b_to_canvas)]),
        cv2.erode(inside, np.ones((7, 7), np.uint8), borderValue=0),
    )


def _canvas(polygon: Points, pixels: float) -> tuple[Transform, tuple[int, int]]:
    factor = math.sqrt(pixels / area(polygon))
    low, high = polygon.min(axis=0), polygon.max(axis=0)
    width, height = (max(1, round(float(side) * factor)) for side in high - low)
    return shift(-0.5, -0.5) @ np.diag([factor, factor, 1]) @ shift(*-low), (width, height)


def _on_canvas(grey: Plane, to_canvas: Transform, size: tuple[int, int], factor: float) -> Plane:
    source: Plane = grey.astype(np.float32)
    if factor < 0.9:
        source = cv2.GaussianBlur(source, (0, 0), 0.5 * math.sqrt(1 / factor**2 - 1))
    return cv2.warpPerspective(source, to_canvas, size, borderMode=cv2.BORDER_REPLICATE)


def _detail(plane: Plane) -> Plane:
    """Without pixel noise and broad shading."""
    return np.asarray(cv2.GaussianBlur(plane, (5, 5), 0.8) - cv2.GaussianBlur(plane, (13, 13), 2.4))

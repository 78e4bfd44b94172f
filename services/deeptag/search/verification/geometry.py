"""Plane transforms, as 3 x 3 matrices that act on pixel centres."""

import math
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

Plane = NDArray[Any]
"""One channel of a picture, height x width. OpenCV's annotations do not keep the element type."""

Transform = NDArray[np.float64]
Points = NDArray[Any]
"""One (x, y) a row."""


def resized(plane: Plane, factor: float) -> Plane:
    height, width = plane.shape
    size = max(1, round(width * factor)), max(1, round(height * factor))
    return cv2.resize(plane, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC)


def stretch(source: tuple[int, ...], target: tuple[int, ...]) -> Transform:
    """Map the whole of a plane of one shape onto the whole of another."""
    x, y = target[1] / source[1], target[0] / source[0]
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def shift(x: float, y: float) -> Transform:
    return np.array([[1.0, 0, x], [0, 1, y], [0, 0, 1]])


def inverse(transform: Transform) -> Transform:
    return cast(Transform, np.linalg.inv(transform))


def moved(points: Points, transform: Transform) -> Points:
    return np.asarray(cv2.perspectiveTransform(points[None].astype(np.float32), transform)[0])


def outline(plane: Plane) -> Points:
    right, bottom = plane.shape[1] - 0.5, plane.shape[0] - 0.5
    return np.array([[-0.5, -0.5], [right, -0.5], [right, bottom], [-0.5, bottom]], np.float32)


def centre(plane: Plane) -> Points:
    height, width = plane.shape
    return np.array([[(width - 1) / 2, (height - 1) / 2]], np.float64)


def falloff(plane: Plane, around: Points) -> Plane:
    """Weights that are 1 at a point, and a half about a quarter of the plane away."""
    rows, columns = (
        np.exp(-0.5 * ((np.arange(side) - at) / (0.2 * side)) ** 2)
        for side, at in zip(plane.shape, around[::-1], strict=True)
    )
    return np.asarray(np.outer(rows, columns))


def area(polygon: Points) -> float:
    return cv2.contourArea(polygon)


def shared_polygon(a: Plane, b: Plane, a_to_b: Transform) -> Points | None:
    """The part of b that a covers; None if there is none, or if no camera or editor could do this to a."""
    corners = outline(a)
    depths = corners @ a_to_b[2, :2] + a_to_b[2, 2]
    if depths.min() * depths.max() <= 0 or abs(depths).max() > 4 * abs(depths).min():
        return None
    longest, shortest = np.linalg.svd(linear_part(a_to_b, corners.mean(axis=0)), compute_uv=False)
    if longest > 2.5 * shortest or not 1 / 12 < shortest < 12:
        return None
    # A margin, because OpenCV's intersection is unreliable where edges coincide.
    size, polygon = cv2.intersectConvexConvex(moved(corners, a_to_b), outline(b) * 1.0001 - 0.013)
    return polygon.reshape(-1, 2) if size > 1 else None


def linear_part(transform: Transform, at: Points) -> NDArray[np.float64]:
    """The 2 x 2 matrix that the transform amounts to around one point."""
    x, y, depth = transform @ (at[0], at[1], 1)
    return cast(Transform, (transform[:2, :2] - np.outer((x / depth, y / depth), transform[2, :2])) / depth)


def mirroring_and_rotation(transform: Transform, at: Points) -> tuple[bool, float]:
    """Whether left and right swap, and the clockwise turn after that, in degrees above -180 and up to 180."""
    linear = linear_part(transform, at)
    mirrored = bool(np.linalg.det(linear) < 0)
    (xx, xy), (yx, yy) = linear * (-1 if mirrored else 1, 1)
    degrees = round(math.degrees(math.atan2(yx - xy, xx + yy)), 1)
    return mirrored, 180 - (180 - degrees) % 360

"""Cutting the exhibit out of a photo that is mostly wall."""

import cv2
import numpy as np

from deeptag.search.verification.geometry import Plane, Points, area, outline

MIN_SHARE, MAX_SHARE = 0.015, 0.7
ENLARGEMENT = 1.5


def exhibit_in(grey: Plane) -> Plane | None:
    """The largest four-sided thing, seen head on. None if there is none, or if it fills the photo anyway."""
    corners = _largest_quadrilateral(grey)
    if corners is None or not MIN_SHARE < area(corners) / grey.size < MAX_SHARE:
        return None
    top, right, bottom, left = np.linalg.norm(corners - np.roll(corners, -1, axis=0), axis=1) * ENLARGEMENT
    exhibit = np.empty((round(max(left, right)), round(max(top, bottom))), np.uint8)
    head_on = cv2.getPerspectiveTransform(corners, outline(exhibit))
    return cv2.warpPerspective(
        grey, head_on, exhibit.shape[::-1], exhibit, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
    )


def _largest_quadrilateral(grey: Plane) -> Points | None:
    """Its corners, clockwise from the top left."""
    edges = cv2.Canny(cv2.GaussianBlur(grey, (5, 5), 1), 15, 45)
    joined = cv2.morphologyEx(edges, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    contours, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hull = max((cv2.convexHull(contour) for contour in contours), key=area, default=None)
    if hull is None or len(hull) < 4:
        return None
    corners = cv2.approxPolyN(hull, 4).reshape(-1, 2).astype(np.float32)
    if len(corners) != 4 or area(corners) > 1.25 * area(hull):
        return None
    across, down = (corners - corners.mean(axis=0)).T
    return np.asarray(corners[np.argsort(np.arctan2(down, across))])

"""Antialiased reduction of what a reader decoded to the exact part and size wanted."""

import math
from dataclasses import replace

import numpy as np

from deeptag.core.box import Box
from deeptag.imaging.source import Raster, Samples


def resample(raster: Raster, box: Box, size: tuple[int, int]) -> Samples:
    raster = _crop(raster, box)
    if raster.samples.shape[1::-1] == size and raster.step == (1, 1):
        return raster.samples
    shrink = min(box.width / size[0] / raster.step[0], box.height / size[1] / raster.step[1])
    return _interpolate(_average_blocks(raster, int(shrink)), box, size)


def _crop(raster: Raster, box: Box) -> Raster:
    (x, y), (step_x, step_y) = raster.origin, raster.step
    left, right = int((box.x - x) / step_x), math.ceil((box.x + box.width - x) / step_x)
    top, bottom = int((box.y - y) / step_y), math.ceil((box.y + box.height - y) / step_y)
    origin = (x + left * step_x, y + top * step_y)
    return replace(raster, samples=raster.samples[top:bottom, left:right], origin=origin)


def _average_blocks(raster: Raster, factor: int) -> Raster:
    from deeptag.imaging.opencv import cv2

    factor = min(factor, *raster.samples.shape[:2])
    if factor < 2:
        return raster
    samples = cv2.resize(raster.samples, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    step = (raster.step[0] * factor, raster.step[1] * factor)
    return replace(raster, samples=np.atleast_3d(samples), step=step)


def _interpolate(raster: Raster, box: Box, size: tuple[int, int]) -> Samples:
    """Cover the last factor, under two, with a light blur and bilinear sampling.

    Together they spread each pixel as far as averaging over its area would, in much less time.
    """
    from deeptag.imaging.opencv import cv2

    scale_x, scale_y = box.width / size[0] / raster.step[0], box.height / size[1] / raster.step[1]
    left, top = (box.x - raster.origin[0]) / raster.step[0], (box.y - raster.origin[1]) / raster.step[1]
    sigma = math.sqrt(max(min(scale_x, scale_y) ** 2 - 1, 0) / 12)
    blurred = cv2.GaussianBlur(raster.samples, (3, 3), sigma + 0.1) if sigma > 0.2 else raster.samples
    centres = np.array([[scale_x, 0, left + (scale_x - 1) / 2], [0, scale_y, top + (scale_y - 1) / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.atleast_3d(cv2.warpAffine(blurred, centres, size, flags=flags, borderMode=cv2.BORDER_REPLICATE))

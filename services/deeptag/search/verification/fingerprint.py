"""What verification keeps of a picture: a small grey version and its keypoints."""

import math
import struct
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from deeptag.core.arrays import Pixels
from deeptag.search.verification.geometry import Plane, moved, resized, stretch

FINGERPRINT_VERSION = 1
"""Stored fingerprints of another version must be computed again."""

GREY_AREA = 120_000
DETECTION_AREA = 64_000  # SIFT doubles each side before it starts.
KEYPOINTS = 450
THUMBNAIL = 16

_HEADER = struct.Struct("<HHII")  # version, keypoints, width, height
_KEYPOINT_BYTES = 16
_DESCRIPTOR_BYTES = 64
# A SIFT descriptor is 4 x 4 cells of 8 directions. A mirror reverses its rows and its directions.
_MIRRORED_ORDER = np.arange(128).reshape(4, 4, 8)[::-1, :, -np.arange(8)].ravel()


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """Holds the stored form, so that a fresh fingerprint and a loaded one give the same verdicts."""

    width: int
    height: int
    packed_thumbnail: bytes
    packed_keypoints: bytes
    packed_descriptors: bytes
    grey_jpeg: bytes

    def to_bytes(self) -> bytes:
        count = len(self.packed_descriptors) // _DESCRIPTOR_BYTES
        header = _HEADER.pack(FINGERPRINT_VERSION, count, self.width, self.height)
        return (
            header + self.packed_thumbnail + self.packed_keypoints + self.packed_descriptors + self.grey_jpeg
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        if len(data) < _HEADER.size or not data.endswith(b"\xff\xd9"):
            raise ValueError("the fingerprint is cut short")
        version, count, width, height = _HEADER.unpack_from(data)
        if version != FINGERPRINT_VERSION:
            raise ValueError(f"the fingerprint has version {version}, not {FINGERPRINT_VERSION}")
        starts = accumulate((_HEADER.size, THUMBNAIL**2, count * _KEYPOINT_BYTES, count * _DESCRIPTOR_BYTES))
        return cls(width, height, *(data[start:end] for start, end in pairwise((*starts, None))))

    @cached_property
    def grey(self) -> Plane:
        return np.asarray(cv2.imdecode(np.frombuffer(self.grey_jpeg, np.uint8), cv2.IMREAD_GRAYSCALE))

    @cached_property
    def thumbnail(self) -> Plane:
        """Square, with zero mean and unit length. It spares most pairs the decoding of `grey`."""
        small = (
            np.frombuffer(self.packed_thumbnail, np.uint8).reshape(THUMBNAIL, THUMBNAIL).astype(np.float32)
        )
        small -= small.mean()
        return small / max(float(np.linalg.norm(small)), 1)

    @property
    def keypoints(self) -> NDArray[np.float32]:
        """Rows of x, y, diameter (in pixels of `grey`) and direction (degrees clockwise)."""
        return np.frombuffer(self.packed_keypoints, "<f4").reshape(-1, 4)

    @cached_property
    def descriptors(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Unit RootSIFT rows, split into the half that a mirror keeps and the half that it negates."""
        packed = np.frombuffer(self.packed_descriptors, np.uint8).reshape(-1, _DESCRIPTOR_BYTES)
        own, reflected = (packed >> 4).astype(np.float32), (packed & 15).astype(np.float32)
        kept, negated = own + reflected, own - reflected
        length = np.sqrt(np.einsum("ij,ij->i", kept, kept) + np.einsum("ij,ij->i", negated, negated))
        length = np.maximum(length, 1)[:, None]
        return kept / length, negated / length


def fingerprint_of(pixels: Pixels) -> Fingerprint:
    full = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    grey = resized(full, min(1, math.sqrt(GREY_AREA / full.size)))
    keypoints, descriptors = _features(grey)
    jpeg = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, 90, cv2.IMWRITE_JPEG_OPTIMIZE, 1])[1]
    thumbnail = cv2.resize(grey, (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA)
    height, width = full.shape
    return Fingerprint(width, height, thumbnail.tobytes(), keypoints, descriptors, jpeg.tobytes())


def _features(grey: Plane) -> tuple[bytes, bytes]:
    factor = min(2, math.sqrt(DETECTION_AREA / grey.size))
    plane = _even_contrast(resized(grey, factor))
    detector = cv2.SIFT.create(KEYPOINTS, contrastThreshold=0.02, enable_precise_upscale=True)
    found, descriptors = detector.detectAndCompute(plane, None)
    if not found:
        return b"", b""
    # SIFT keeps all that tie for last place, which on a regular pattern can be thousands.
    rows = np.array([(*point.pt, point.size / factor, point.angle) for point in found[:KEYPOINTS]], "<f4")
    rows[:, :2] = moved(rows[:, :2], stretch(plane.shape, grey.shape))
    levels = np.minimum(np.rint(np.sqrt(descriptors[:KEYPOINTS]) * 1.1), 15).astype(np.uint8)
    return rows.tobytes(), (levels[:, :64] << 4 | levels[:, _MIRRORED_ORDER[:64]]).tobytes()


def _even_contrast(grey: Plane) -> Plane:
    """Without this a caption's black and white letters take all the keypoints of a faint picture."""
    plane = grey.astype(np.float32)
    detail = plane - _surroundings(plane)
    contrast = _surroundings(np.abs(detail))
    return np.asarray(np.clip(128 + 48 * detail / (contrast + 4), 0, 255), np.uint8)


def _surroundings(plane: Plane) -> Plane:
    blurred = cv2.GaussianBlur(resized(plane, 1 / 4), (0, 0), 3)
    return cv2.resize(blurred, plane.shape[::-1])

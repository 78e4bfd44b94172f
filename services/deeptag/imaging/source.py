"""What every reader offers. Nothing here is upright yet: positions are in the file's own orientation."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from deeptag.core.box import Box
from deeptag.imaging.formats import Format

Samples = NDArray[np.uint8]
"""Height x width x channels, opaque, in the file's own colour space."""

Mode = Literal["L", "RGB", "CMYK"]


class Truncated(Exception):
    """The file ends before its picture does."""


@dataclass(frozen=True)
class Raster:
    """Decoded samples, what colours they stand for, and where they lie in the full-size image."""

    samples: Samples
    mode: Mode
    profile: bytes | None = None
    step: tuple[float, float] = (1, 1)
    """Full-size pixels to a sample, across and down."""
    origin: tuple[float, float] = (0, 0)


class Source(ABC):
    """An image whose header has been read, and none of its pixels."""

    size: tuple[int, int]
    orientation: int = 1
    """As EXIF numbers it."""
    format: Format | None = None
    """Set where the header says more than the signature did."""

    @abstractmethod
    def read(self, box: Box, shrink: float) -> Raster:
        """Decode at least `box`, made smaller by whatever factor up to `shrink` comes cheaply."""

    def strips(self, edges: Sequence[int]) -> Iterator[Raster]:
        """The full-size image from the top down, cut at these rows."""
        whole = self.read(Box(0, 0, *self.size), 1)
        for top, bottom in pairwise(edges):
            yield replace(whole, samples=whole.samples[top:bottom])


def halvings(shrink: float, most: int) -> int:
    """How often a picture can be halved without shrinking it by more than `shrink`."""
    return min(most, int(shrink).bit_length() - 1)

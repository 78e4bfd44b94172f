"""The eight EXIF orientations."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deeptag.core.box import Box


class Turn(NamedTuple):
    """What makes a stored image upright: first the flips, then the exchange of its axes."""

    flips_x: bool = False
    flips_y: bool = False
    transposes: bool = False

    def size(self, width: int, height: int) -> tuple[int, int]:
        """The upright size of a stored one, or the reverse."""
        return (height, width) if self.transposes else (width, height)

    def upright(self, stored: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """A contiguous upright array."""
        if any(self):
            from deeptag.imaging.opencv import cv2  # many times quicker at this than NumPy

            if self.flips_x or self.flips_y:
                axes = -1 if self.flips_x and self.flips_y else int(self.flips_x)
                stored = np.asarray(cv2.flip(stored, axes))
            if self.transposes:
                stored = np.asarray(cv2.transpose(stored))
        return np.ascontiguousarray(stored)

    def stored_box(self, upright: Box, stored_size: tuple[int, int]) -> Box:
        x, y = self.size(upright.x, upright.y)
        width, height = self.size(upright.width, upright.height)
        return Box(
            stored_size[0] - x - width if self.flips_x else x,
            stored_size[1] - y - height if self.flips_y else y,
            width,
            height,
        )


_TURNS = {
    2: Turn(flips_x=True),
    3: Turn(flips_x=True, flips_y=True),
    4: Turn(flips_y=True),
    5: Turn(transposes=True),
    6: Turn(flips_y=True, transposes=True),
    7: Turn(flips_x=True, flips_y=True, transposes=True),
    8: Turn(flips_x=True, transposes=True),
}


def turn_for(orientation: int) -> Turn:
    """Cameras do write numbers outside 1 to 8; viewers leave those pictures as they are."""
    return _TURNS.get(orientation, Turn())

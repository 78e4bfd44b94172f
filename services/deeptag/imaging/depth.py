"""Which value means white in samples deeper than 8 bits.

Scanners and cameras store 8, 10 or 12 bits in 16 and rarely say so, which read at face value is a
black picture. So white is the lowest usual level that no sample exceeds. A true 16-bit picture is
misread only if its brightest pixel is under a sixteenth of white.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from deeptag.imaging.source import Samples

_UNSIGNED = (255, 1023, 4095, 65535)
_WHITES: dict[str, tuple[float, ...]] = {
    "int8": (127,),
    "int16": (255, 1023, 4095, 32767),
    "uint16": _UNSIGNED,
    "int32": (*_UNSIGNED, 2**31 - 1),
    "uint32": (*_UNSIGNED, 2**32 - 1),
}
_FLOAT_WHITES = (1, 255, 65535)
_FLOAT_HEADROOM = 16  # floating-point highlights may be brighter than white


def white_level(strips: Iterable[NDArray[np.generic]]) -> float:
    """Reads no further than the strip that settles the answer."""
    white: float = 0
    for strip in strips:
        whites = _WHITES.get(strip.dtype.name, _FLOAT_WHITES)
        peak = float(np.nanmax(strip)) / (_FLOAT_HEADROOM if strip.dtype.kind == "f" else 1)
        white = max(white, next((level for level in whites if peak <= level), whites[-1]))
        if white == whites[-1]:
            break
    return white


def to_eight_bits(samples: NDArray[np.uint16]) -> Samples:
    levels = np.arange(65536) * (255 / white_level([samples]))
    return np.minimum(levels + 0.5, 255).astype(np.uint8)[samples]

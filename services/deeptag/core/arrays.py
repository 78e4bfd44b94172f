"""Names for the arrays that cross package borders."""

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""Upright sRGB, height x width x 3; with a leading axis, a batch."""

Vectors = NDArray[np.float32]
"""One vector, or one a row."""

Ids = NDArray[np.int64]

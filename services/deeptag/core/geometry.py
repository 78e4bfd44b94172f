"""Vector arithmetic that cosines rest on."""

import numpy as np
from numpy.typing import NDArray

from deeptag.core.arrays import Vectors


def lengths(vectors: Vectors) -> NDArray[np.float64]:
    """In double precision, where squares of very large or small numbers still fit."""
    squares: NDArray[np.float64] = np.einsum("...i,...i->...", vectors, vectors, dtype=np.float64)
    return np.sqrt(squares)


def usable(vectors: Vectors) -> NDArray[np.bool_]:
    """A vector has a direction if it is finite and not all zeros."""
    measured = lengths(vectors)
    return np.isfinite(measured) & (measured > 0)


def unit(vectors: Vectors) -> Vectors:
    measured = lengths(vectors)[..., None]
    if 0 < measured.min(initial=1) <= measured.max(initial=1) < np.inf:
        return (vectors / measured).astype(np.float32)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.nan_to_num(vectors / measured, copy=False).astype(np.float32)

"""Where two overlaid pictures differ in tone, beyond what one tone curve explains.

Edges miss this: a plain object has few, and under a shared watermark two plain pictures have the same ones.
"""

import numpy as np

from deeptag.search.verification.geometry import Plane

DISTINCT = 0.4
"""In standard deviations of a picture's tones."""
FAINT = 6  # Grey levels.


def retouched(a: Plane, b: Plane, trusted: Plane, distinct: float = DISTINCT) -> Plane:
    """The curve is the one that gives both pictures the same histogram where they are `trusted`."""
    ours, theirs = np.sort(a[trusted]), np.sort(b[trusted])
    # Both ways, because a curve that clips the highlights or shadows cannot be undone.
    return np.asarray(_departs(a, b, ours, theirs, distinct) & _departs(b, a, theirs, ours, distinct))


def _departs(
    source: Plane, target: Plane, source_tones: Plane, target_tones: Plane, distinct: float
) -> Plane:
    levels = np.arange(256, dtype=source_tones.dtype)
    ranks = (np.searchsorted(source_tones, levels - 1) + np.searchsorted(source_tones, levels + 2)) // 2
    curve = target_tones[np.minimum(ranks, len(target_tones) - 1)]
    return np.asarray(
        abs(curve[source.astype(np.uint8)] - target) > max(FAINT, distinct * target_tones.std())
    )

from collections.abc import Sequence

import numpy as np

from deeptag.core.clustering import ElbowPoint


def suggested_k(points: Sequence[ElbowPoint]) -> int:
    """The K whose cost lies farthest below the straight line between the curve's ends."""
    ks = [point.k for point in points]
    costs = np.array([point.inertia for point in points])
    line = np.interp(ks, [ks[0], ks[-1]], [costs[0], costs[-1]])
    return ks[int(np.argmax(line - costs))]

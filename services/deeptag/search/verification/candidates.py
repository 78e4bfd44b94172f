"""Which of an image's nearest neighbours are worth comparing with it."""

from collections.abc import Sequence

NEIGHBOURS = 20
"""How many neighbours to fetch, not counting the image itself or files identical to it."""


def worth_comparing(cosines: Sequence[float]) -> int:
    """How many of the neighbours, whose cosines are given best first, to compare."""
    return min(len(cosines), NEIGHBOURS)

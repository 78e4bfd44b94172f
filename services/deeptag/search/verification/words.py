"""Keypoints as words. Copies share many, however they were turned, mirrored, cropped or mounted."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from deeptag.search.verification.fingerprint import Fingerprint

COMMONEST = 64
"""A word that more pictures have says nothing. Skipping it also bounds the cost of a look-up."""

MIN_WEIGHT = 1.0

# Each bit is the sign of one wave over a descriptor: its frequency down the cells, across the cells, and
# around the directions (negative for a sine). These vary most in photographs and average about zero.
_KEPT_BY_A_MIRROR = (
    *((0, 1, 1), (0, 3, 1), (1, 0, -1), (0, 1, 2), (0, 1, 0), (1, 0, -2)),
    *((3, 0, -1), (1, 2, -1), (1, 1, -2), (2, 3, 1), (3, 2, -1), (2, 1, 1)),
)
_NEGATED_BY_A_MIRROR = (
    *((0, 0, -1), (0, 0, -2), (2, 0, -1), (1, 0, 2), (0, 1, -1), (1, 1, 1), (0, 1, -2)),
    *((2, 1, -1), (1, 2, 1), (1, 0, 1), (1, 0, 0), (0, 2, -1), (1, 1, 2), (1, 3, 1)),
)


def _waves(frequencies: Sequence[tuple[int, int, int]]) -> NDArray[np.float32]:
    row, column, direction = np.indices((2, 4, 8)).reshape(3, -1, 1)
    down, across, around = np.transpose(frequencies)
    over_cells = np.cos(down * (row + 0.5) * np.pi / 4) * np.cos(across * (column + 0.5) * np.pi / 4)
    phase = around * direction * np.pi / 4
    return np.asarray(over_cells * np.where(around < 0, np.sin(phase), np.cos(phase)), np.float32)


_KEPT_WAVES, _NEGATED_WAVES = _waves(_KEPT_BY_A_MIRROR), _waves(_NEGATED_BY_A_MIRROR)


def words_of(fingerprint: Fingerprint) -> bytes:
    """Four bytes a word, under 2 KB in all. They belong to the fingerprint's version."""
    kept, negated = fingerprint.descriptors
    signs = negated @ _NEGATED_WAVES > 0
    bits = np.hstack([kept @ _KEPT_WAVES > 0, signs[:, 1:] ^ signs[:, :1]])
    return np.unique(bits @ (1 << np.arange(bits.shape[1]))).astype("<u4").tobytes()


class WordIndex:
    """An inverted index over the words of many pictures, which it knows by their position."""

    def __init__(self, words_of_each: Sequence[bytes]) -> None:
        words = np.frombuffer(b"".join(words_of_each), "<u4")
        owners = np.repeat(np.arange(len(words_of_each)), [len(own) // 4 for own in words_of_each])
        self._entries = words.astype(np.int64) << 32 | owners.astype(np.int64)
        self._entries.sort()

    def nearest(self, words: bytes, count: int) -> list[int]:
        """Up to `count` positions, best first. A picture that is in the index finds itself too."""
        wanted = np.frombuffer(words, "<u4").astype(np.int64)
        starts, ends = np.searchsorted(self._entries, [wanted << 32, wanted + 1 << 32])
        telling = ends - starts <= COMMONEST
        starts, sizes = starts[telling], (ends - starts)[telling]
        places = np.repeat(starts - (sizes.cumsum() - sizes), sizes) + np.arange(sizes.sum())
        owners, slots = np.unique(self._entries[places] & 0xFFFFFFFF, return_inverse=True)
        weights = np.bincount(slots, np.repeat(sizes, sizes) ** -0.5)
        best = np.argsort(-weights, kind="stable")[:count]
        return [int(owner) for owner in owners[best[weights[best] >= MIN_WEIGHT]]]

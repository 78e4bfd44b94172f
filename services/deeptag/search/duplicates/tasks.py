"""Pixel work, as run inside a worker. OpenCV is imported in the functions, so the API process need not load it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from deeptag.core.errors import TooLarge, UnreadableImage
from deeptag.search.duplicates.findings import Finding, Fractions
from deeptag.storage.blobs import BlobStore

if TYPE_CHECKING:
    from deeptag.search.verification.fingerprint import Fingerprint

Source = bytes | str
"""The bytes themselves, or their digest in the blob store."""

_TILE = 16
_FLAT_DEVIATION = 2.5


def fingerprint(blobs: BlobStore, preview: Source) -> tuple[bytes, bytes]:
    """The fingerprint, and its words."""
    from deeptag.imaging.previews import read_preview
    from deeptag.search.verification.fingerprint import fingerprint_of
    from deeptag.search.verification.words import words_of

    made = fingerprint_of(
        read_preview(blobs.get("previews", preview) if isinstance(preview, str) else preview)
    )
    return made.to_bytes(), words_of(made)


def query_fingerprint(blobs: BlobStore, preview: Source) -> tuple[bytes, bytes]:
    """The fingerprint, and the words to look for, which include those of a picture hanging in the frame."""
    from deeptag.search.verification.reranking import words_to_look_up

    data, _ = fingerprint(blobs, preview)
    return data, words_to_look_up(_loaded(blobs, data))


def compare(blobs: BlobStore, picture: Source, others: Sequence[str]) -> list[Finding | None]:
    a = _loaded(blobs, picture)
    return [_finding(a, _loaded(blobs, other)) for other in others]


def match_strengths(blobs: BlobStore, query: Source, entries: Sequence[str]) -> list[float]:
    from deeptag.search.verification.reranking import match_strength

    return [match_strength(_loaded(blobs, query), _loaded(blobs, entry)) for entry in entries]


def pixel_digest(path: Path, max_pixels: int) -> str | None:
    from deeptag.imaging import decoding

    try:
        return decoding.pixel_digest(path, max_pixels=max_pixels)
    except (UnreadableImage, TooLarge, OSError):
        return None


@lru_cache(maxsize=128)
def _loaded(blobs: BlobStore, source: Source) -> "Fingerprint":
    from deeptag.search.verification.fingerprint import Fingerprint

    return Fingerprint.from_bytes(blobs.get("fingerprints", source) if isinstance(source, str) else source)


def _finding(a: "Fingerprint", b: "Fingerprint") -> Finding | None:
    from deeptag.search.verification.comparison import compare

    match = compare(a, b)
    if match is None:
        return None
    return replace(
        Finding(**vars(match)),
        scale=match.scale * a.width / b.width,
        more_in_a=_goes_on_outside(a, match.box_a),
        more_in_b=_goes_on_outside(b, match.box_b),
    )


def _goes_on_outside(picture: "Fingerprint", shared: Fractions) -> bool:
    """Whether a fair part of the frame lies outside the shared area, and that part is not mostly blank."""
    rows, columns = (side // _TILE for side in picture.grey.shape)
    if min(rows, columns) == 0:
        return False
    tiles = picture.grey[: rows * _TILE, : columns * _TILE].reshape(rows, _TILE, columns, _TILE)
    y, x = (np.indices((rows, columns)) + 0.5) * _TILE / np.reshape(picture.grey.shape, (2, 1, 1))
    left, top, width, height = shared
    # Half a tile away, so that the edge of a print on its mount does not count.
    beyond_x, beyond_y = abs(x - left - width / 2) - width / 2, abs(y - top - height / 2) - height / 2
    outside = (beyond_x > 0.5 / columns) | (beyond_y > 0.5 / rows)
    textured = tiles.std(axis=(1, 3), dtype=np.float32)[outside] > _FLAT_DEVIATION
    return bool(outside.sum() > 0.08 * outside.size and textured.mean() > 0.3)

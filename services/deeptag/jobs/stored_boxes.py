"""Embedding a stored picture, or a box on it."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from deeptag.backbones.registry import Network
from deeptag.core.box import Box
from deeptag.core.errors import InvalidInput
from deeptag.core.fields import Precision
from deeptag.imaging.previews import read_preview
from deeptag.jobs.embedding import FileEmbedder, PendingFile
from deeptag.storage import masters
from deeptag.storage.blobs import BlobStore
from deeptag.storage.images import StoredPicture


def start_stored(
    embedder: FileEmbedder,
    blobs: BlobStore,
    picture: StoredPicture,
    box: Box | None,
    networks: Sequence[Network],
    precision: Precision | None,
) -> PendingFile:
    """From the master, or from the preview while the master is out of reach. Close what it returns."""
    with ExitStack() as held:
        path, is_original = held.enter_context(masters.best_file(blobs, picture))
        if box and not is_original:
            height, width, _ = read_preview(path.read_bytes()).shape
            box = _on_preview(box, picture, width, height)
        return embedder.start(_holding(held.pop_all(), path), networks, precision, box=box)


@contextmanager
def _holding(held: ExitStack, path: Path) -> Iterator[Path]:
    with held:
        yield path


def _on_preview(box: Box, picture: StoredPicture, width: int, height: int) -> Box:
    assert picture.width and picture.height
    right, bottom = box.x + box.width, box.y + box.height
    if not box.fits(picture.width, picture.height):
        raise InvalidInput(
            f"the box is empty or not inside the image of {picture.width} x {picture.height} pixels"
        )
    x, y = box.x * width // picture.width, box.y * height // picture.height
    return Box(
        x, y, math.ceil(right * width / picture.width) - x, math.ceil(bottom * height / picture.height) - y
    )

"""Sending many local files to a gateway."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from deeptag.cli.output import Output
from deeptag.core.errors import InvalidInput, TooLarge, UnreadableImage
from deeptag.core.ingestion import Failure
from deeptag.core.sources import printable
from deeptag.ingestion.folder_walk import FolderWalk, FoundFile

Answer = TypeVar("Answer")

_REQUESTS_AT_ONCE = 4
_BATCH_BYTES = 16 * 2**20


def query_files(paths: Sequence[Path], failed: list[Failure]) -> list[FoundFile]:
    """A file that is named twice is asked about twice, so that answers line up with questions."""
    files = [file for path in paths for file in FolderWalk().images([path], failed, [])]
    if paths and not files and not failed:
        raise InvalidInput(f"there are no images in {', '.join(map(printable, paths))}")
    return files


def sent(
    output: Output,
    action: str,
    files: Sequence[FoundFile],
    send: Callable[[Sequence[FoundFile]], Answer],
    failed: list[Failure],
    batch_size: int = 1,
) -> Iterator[tuple[Sequence[FoundFile], Answer]]:
    """In order, with progress. A file that cannot be opened, or that the gateway refuses outright, fails alone."""

    def attempt(batch: Sequence[FoundFile]) -> list[tuple[Sequence[FoundFile], Answer | Failure]]:
        try:
            return [(batch, send(batch))]
        except (TooLarge, UnreadableImage) as error:
            if len(batch) > 1:
                return [outcome for file in batch for outcome in attempt([file])]
            return [(batch, Failure.of(batch[0].path, error))]

    senders = ThreadPoolExecutor(_REQUESTS_AT_ONCE)
    try:
        with output.progress(action, "images", len(files)) as bar:
            for batch, answer in itertools.chain.from_iterable(
                senders.map(attempt, _batches(files, batch_size))
            ):
                bar.update(len(batch))
                if isinstance(answer, Failure):
                    failed.append(answer)
                else:
                    yield batch, answer
    finally:
        senders.shutdown(wait=False, cancel_futures=True)


def _batches(files: Sequence[FoundFile], size: int) -> Iterator[list[FoundFile]]:
    batch: list[FoundFile] = []
    for file in files:
        if batch and (len(batch) == size or file.size + sum(other.size for other in batch) > _BATCH_BYTES):
            yield batch
            batch = []
        batch.append(file)
    if batch:
        yield batch

"""A selection's vectors in a scratch folder, where workers read them."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import sqlalchemy as sa

from deeptag.clustering.features import Features
from deeptag.core.arrays import Ids
from deeptag.core.errors import InvalidInput
from deeptag.core.filters import Filter
from deeptag.jobs.running import RunningJob
from deeptag.jobs.workers import WorkerPool
from deeptag.storage import filtering, images, study_vectors, vectors
from deeptag.storage.blobs import BlobStore
from deeptag.storage.catalogue import View
from deeptag.storage.spaces import Space
from deeptag.storage.vectors import Block

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Selection:
    model: str
    revision: str
    features: Features
    image_ids: Ids
    """Rising."""
    versions: Ids


@dataclass(frozen=True)
class Workspace:
    blobs: BlobStore
    pool: WorkerPool
    scratch: Path

    @contextmanager
    def selection(
        self, job: RunningJob, model: str, revision: str, wanted: Filter | sa.ColumnElement[bool] | None
    ) -> Iterator[Selection]:
        with tempfile.TemporaryDirectory(dir=self.scratch, ignore_cleanup_errors=True) as name:
            with job.view() as view:
                condition = (
                    wanted if isinstance(wanted, sa.ColumnElement) else filtering.matching(view, wanted)
                )
                blocks = study_vectors.selected(view, model, revision, condition)
                written = _written(blocks, Path(name, "vectors"), self.pool.size)
            if written is None:
                raise InvalidInput(f"none of the images has a vector from '{model}' (revision {revision})")
            yield Selection(model, revision, *written)

    def compute(self, job: RunningJob, function: Callable[..., Result], *arguments: Any) -> Result:
        return job.wait_for(self.pool.submit(function, *arguments))

    def each(
        self, job: RunningJob, function: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[tuple[Item, Result]]:
        for item, pending in self.pool.in_order(items, lambda item: self.pool.submit(function, item)):
            yield item, job.wait_for(pending)


def selected_count(view: View, space: Space | None, wanted: Filter | None, verb: str) -> int:
    """Of the images that match and, given a space, have a vector in it. Never 0."""
    matching = images.count(view, filtering.matching(view, wanted))
    if matching == 0:
        cause = (
            f"no image in '{view.name}' matches the filter"
            if images.count(view)
            else f"'{view.name}' has no images"
        )
        raise InvalidInput(f"there is nothing to {verb}: {cause}")
    if space and (matching := vectors.count(view, space, wanted)) == 0:
        raise InvalidInput(
            f"there is nothing to {verb}: none of the images has a vector from '{space.model}'; choose another backbone"
        )
    return matching


def _written(blocks: Iterable[Block], path: Path, threads: int) -> tuple[Features, Ids, Ids] | None:
    image_ids, versions = [], []
    with path.open("wb") as file:
        for block in blocks:
            file.write(block.vectors.data)
            image_ids.append(block.image_ids)
            versions.append(block.versions)
    if not image_ids:
        return None
    features = Features(path, sum(map(len, image_ids)), block.vectors.shape[1], threads)
    return features, np.concatenate(image_ids), np.concatenate(versions)

"""The vectors and the pixels of stored pictures and their boxes."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from typing import Protocol

import sqlalchemy as sa

from deeptag.backbones.registry import Network
from deeptag.core.arrays import Vectors
from deeptag.core.errors import Conflict, naming
from deeptag.jobs.embedding import FileEmbedder, PendingFile
from deeptag.jobs.embedding_tasks import EmbeddedFile
from deeptag.jobs.stored_boxes import start_stored
from deeptag.storage import crop_vectors, images, spaces, tables, vectors
from deeptag.storage.blobs import BlobStore
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.crop_vectors import Crop
from deeptag.storage.images import StoredPicture
from deeptag.storage.spaces import Space
from deeptag.storage.statements import among, batches

_CROPS_A_COMMIT = 32


@dataclass(frozen=True)
class Reader:
    """The backbone whose vectors a head reads."""

    model: str
    revision: str

    def space(self, view: View) -> Space | None:
        """None if the collection itself is not embedded with it."""
        ours = (space for space in spaces.spaces_of(view) if space.ready)
        return next((space for space in ours if Reader(space.model, space.revision) == self), None)


class Work(Protocol):
    """A running job, or a chore that works like one."""

    total: int | None

    def view(self) -> AbstractContextManager[View]: ...

    def edit(self) -> AbstractContextManager[Edit]: ...

    def advance(self, steps: int = 1) -> None: ...


def stored_vectors(view: View, reader: Reader, crops: Collection[Crop]) -> dict[Crop, Vectors]:
    """Those that need no embedding. The crops must be of images that the caller may see."""
    found: dict[Crop, Vectors] = {}
    if space := reader.space(view):
        for block in vectors.for_index(view, space, [crop.image_id for crop in crops if crop.box is None]):
            keys = map(Crop, block.image_ids.tolist(), block.versions.tolist())
            found.update(zip(keys, block.vectors, strict=True))
    found |= crop_vectors.cached(view, reader.revision, [crop for crop in crops if crop not in found])
    return {crop: found[crop] for crop in crops if crop in found}


class Crops:
    def __init__(self, blobs: BlobStore, embedder: FileEmbedder) -> None:
        self.embedder = embedder
        self._blobs = blobs

    def network(self, view: View, reader: Reader) -> Network:
        network = self.embedder.network(reader.model, view)
        if self.embedder.prepare(network, view.precision).revision != reader.revision:
            raise Conflict(
                f"the installed '{reader.model}' has other weights or preprocessing than the vectors were made "
                "with; restore those, or embed the collection and train again"
            )
        return network

    def vectors(self, work: Work, reader: Reader, crops: Collection[Crop]) -> dict[Crop, Vectors]:
        """What has to be embedded is kept. An image that was deleted or has no picture is left out."""
        with work.view() as view:
            found = stored_vectors(view, reader, crops)
        missing = [crop for crop in dict.fromkeys(crops) if crop not in found]
        for batch in batches(self.embedded(work, reader, missing), _CROPS_A_COMMIT):
            made = {crop: file.vectors[reader.model] for crop, file in batch}
            with work.edit() as edit:
                crop_vectors.keep(edit, reader.revision, made)
            found |= made
        return found

    def embedded(
        self, work: Work, reader: Reader | None, crops: Sequence[Crop]
    ) -> Iterator[tuple[Crop, EmbeddedFile]]:
        """Without a reader they are only decoded."""
        with work.view() as view:
            pictures = pictures_of(view, crops)
            networks = [self.network(view, reader)] if reader and pictures else []
        work.total = (work.total or 0) + len(pictures)

        def start(crop: Crop) -> PendingFile:
            return start_stored(
                self.embedder, self._blobs, pictures[crop], crop.box, networks, view.precision
            )

        for crop, pending in self.embedder.pool.in_order(pictures, start):
            with naming(pictures[crop].filename), closing(pending):
                file = pending.embedded()
            work.advance()
            yield crop, file


def whole_pictures(view: View, condition: sa.ColumnElement[bool]) -> list[Crop]:
    """In order of id."""
    query = sa.select(tables.images.c.id, tables.images.c.version).where(view.visible, condition)
    return [Crop(*row) for row in view.connection.execute(query.order_by(tables.images.c.id))]


def pictures_of(view: View, crops: Sequence[Crop]) -> dict[Crop, StoredPicture]:
    wanted = among(tables.images.c.id, {crop.image_id for crop in crops})
    stored = images.all_pictures(view, wanted, tables.pictures.c.preview.is_not(None))
    versions = {(picture.image_id, picture.version): picture for picture in stored}
    return {crop: versions[crop[:2]] for crop in crops if crop[:2] in versions}

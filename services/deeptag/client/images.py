from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from deeptag.client.calls import Calls, FilterLike, Tags, in_collection
from deeptag.client.connection import FilePath, route
from deeptag.core.fields import Precision
from deeptag.core.images import Image, ImageChange, Picture, StoredVector
from deeptag.core.ingestion import (
    Embeddings,
    ImageDetails,
    KnownSources,
    OfferedFile,
    Uploaded,
    UploadedBatch,
)
from deeptag.core.jobs import Job
from deeptag.core.tags import TagCount, TagEdit, UndoneEdits
from deeptag.imaging.keywords.reading import keywords_beside


class ImageCalls(Calls):
    def upload(
        self,
        collection: str,
        file: FilePath,
        *,
        external_id: str | None = None,
        tags: Tags | None = None,
        objects: Sequence[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Uploaded:
        """The keywords of any sidecar beside the file go with it."""
        form = {"external_id": external_id, "tags": tags, "objects": objects, "metadata": metadata}
        return self._connection.send_files(
            Uploaded,
            in_collection(collection, "images"),
            "file",
            [file],
            keywords=keywords_beside(Path(file)),
            **form,
        )

    def upload_batch(
        self, collection: str, files: Sequence[FilePath], details: Sequence[ImageDetails] | None = None
    ) -> UploadedBatch:
        details = [ImageDetails()] * len(files) if details is None else details
        if len(details) == len(files):
            details = [
                given.model_copy(update={"keywords": given.keywords or keywords_beside(Path(file))})
                for file, given in zip(files, map(ImageDetails.model_validate, details), strict=True)
            ]
        return self._connection.send_files(
            UploadedBatch, in_collection(collection, "images", "batch"), "files", files, details=details
        )

    def known_sources(self, collection: str, files: Sequence[OfferedFile]) -> KnownSources:
        return self._connection.call(
            KnownSources, "POST", in_collection(collection, "images", "known"), {"files": files}
        )

    def import_folders(
        self,
        collection: str,
        paths: Sequence[FilePath],
        *,
        label_folders: str | None = None,
        tags: Tags | None = None,
        copy_originals: bool = False,
    ) -> Job:
        """The paths are the server's."""
        body = {
            "paths": paths,
            "label_folders": label_folders,
            "tags": tags,
            "copy_originals": copy_originals,
        }
        return self._connection.call(Job, "POST", in_collection(collection, "imports"), body)

    def load_vectors(
        self, collection: str, file: FilePath, model: str | None = None, *, on_server: bool = False
    ) -> Job:
        files, path = ([], str(file)) if on_server else ([file], None)
        return self._connection.send_files(
            Job, in_collection(collection, "vectors"), "file", files, path=path, model=model
        )

    def embed(
        self, files: Sequence[FilePath], model: str | None = None, precision: Precision | None = None
    ) -> Embeddings:
        return self._connection.send_files(
            Embeddings, route("embeddings"), "files", files, model=model, precision=precision
        )

    def images(self, collection: str, filter: FilterLike | None = None) -> Iterator[Image]:
        return self._connection.pages(Image, in_collection(collection, "images"), filter=filter)

    def image(self, collection: str, image_id: int) -> Image:
        return self._connection.call(Image, "GET", in_collection(collection, "images", image_id))

    def update_image(self, collection: str, image_id: int, change: ImageChange) -> Image:
        return self._connection.call(Image, "PATCH", in_collection(collection, "images", image_id), change)

    def delete_image(self, collection: str, image_id: int) -> None:
        self._connection.send("DELETE", in_collection(collection, "images", image_id))

    def download_original(
        self, collection: str, image_id: int, target: FilePath, version: int | None = None
    ) -> None:
        self._connection.download(
            in_collection(collection, "images", image_id, "original"), target, version=version
        )

    def thumbnail(self, collection: str, image_id: int, size: int | None = None) -> bytes:
        return self._connection.send(
            "GET", in_collection(collection, "images", image_id, "thumbnail"), size=size
        )

    def rendition(self, collection: str, image_id: int, size: int | None = None) -> bytes:
        """An sRGB JPEG of the master, with a longer side of up to 4,096 pixels."""
        return self._connection.send(
            "GET", in_collection(collection, "images", image_id, "rendition"), size=size
        )

    def versions(self, collection: str, image_id: int) -> Iterator[Picture]:
        return self._connection.pages(Picture, in_collection(collection, "images", image_id, "versions"))

    def purge_earlier_originals(self, collection: str, image_id: int) -> None:
        self._connection.send("DELETE", in_collection(collection, "images", image_id, "versions"))

    def vector(self, collection: str, image_id: int, model: str | None = None) -> StoredVector:
        return self._connection.call(
            StoredVector, "GET", in_collection(collection, "images", image_id, "vector"), model=model
        )

    def tags(self, collection: str) -> Iterator[TagCount]:
        return self._connection.pages(TagCount, in_collection(collection, "tags"))

    def tag_edits(self, collection: str, image_id: int) -> Iterator[TagEdit]:
        return self._connection.pages(TagEdit, in_collection(collection, "images", image_id, "tag-edits"))

    def undo_tag_edits(self, collection: str, change: int) -> UndoneEdits:
        return self._connection.call(
            UndoneEdits, "POST", in_collection(collection, "tag-edits", change, "undo")
        )

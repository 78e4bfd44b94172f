"""The job that reads back everything stored for a collection."""

from collections.abc import Iterator

from deeptag.core.errors import MissingBytes, explained_error
from deeptag.core.fields import Record
from deeptag.core.geometry import usable
from deeptag.core.ingestion import Failure
from deeptag.core.maintenance import VerifyResult
from deeptag.jobs.running import RunningJob
from deeptag.storage import images, masters, spaces, vectors
from deeptag.storage.blobs import BlobStore, Kind, file_digest
from deeptag.storage.catalogue import View
from deeptag.storage.images import StoredPicture

VERIFY = "verify"


class VerifyRequest(Record):
    pass


def verify(blobs: BlobStore, job: RunningJob, request: VerifyRequest) -> VerifyResult:
    job.scope.require("admin")
    with job.view() as view:
        pictures = images.all_pictures(view)
        damaged = [_failure(picture, reason) for picture, reason in _vector_faults(view)]
    result = VerifyResult(checked=len(pictures), damaged=damaged, away=[])
    job.total = len(pictures)
    for picture in pictures:
        stored: dict[Kind, str | None] = {
            "previews": picture.preview,
            "originals": picture.sha256 if picture.original_stored else None,
        }
        for kind, digest in stored.items():
            if digest and (fault := _blob_fault(blobs, kind, digest)):
                result.damaged.append(_failure(picture, f"its stored {kind.removesuffix('s')} {fault}"))
        if picture.sha256 and not picture.original_stored and picture.version == picture.latest_version:
            with masters.original_file(blobs, picture) as master:
                if master is None or file_digest(master) != picture.sha256:
                    result.away.append(
                        _failure(
                            picture,
                            "its master is out of reach" if master is None else "its master has changed",
                        )
                    )
        job.advance()
    return result


def _blob_fault(blobs: BlobStore, kind: Kind, digest: str) -> str | None:
    try:
        with blobs.local_file(kind, digest) as path:
            return None if file_digest(path) == digest else "does not match its checksum"
    except MissingBytes:
        return "is missing or unreadable"
    except OSError as error:
        if explained_error(error):
            raise
        return f"cannot be read: {error.strerror}"


def _vector_faults(view: View) -> Iterator[tuple[StoredPicture, str]]:
    for space in spaces.spaces_of(view):
        for picture in images.current_pictures(view, vectors.lacking(space.id)) if space.ready else ():
            if picture.sha256:
                yield picture, f"it has no vector from {space.model}"
        for block in vectors.selected(view, space, view.visible):
            for picture in images.pictures_by_id(
                view, block.image_ids[~usable(block.vectors)].tolist()
            ).values():
                yield picture, f"its vector from {space.model} is all zeros or not finite"


def _failure(picture: StoredPicture, reason: str) -> Failure:
    return Failure(
        filename=picture.filename, reason=f"image {picture.image_id}, version {picture.version}: {reason}"
    )

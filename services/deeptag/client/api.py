import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, Self, TypeVar

from deeptag.client.connection import Connection, FilePath, route
from deeptag.core.access import AuditEntry, IssuedKey, Key, NewKey
from deeptag.core.box import Box
from deeptag.core.clustering import ClusteringRequest, Member, Run, RunWithClusters
from deeptag.core.collections import AvailableModel, Collection, CollectionChange, DuplicatePolicy
from deeptag.core.duplicates import DuplicateCheck, Group, NewDecision, Pair, Relation, Signature, Verdict
from deeptag.core.errors import Conflict, DeepTagError, InvalidInput, Overloaded, Unavailable, error_of_kind
from deeptag.core.fields import Precision
from deeptag.core.filters import Filter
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
from deeptag.core.maintenance import Reclaimed, Restored
from deeptag.core.search import Hits
from deeptag.core.tags import TagCount, TagEdit, TagSpec, UndoneEdits

Result = TypeVar("Result")
FilterLike = Filter | Mapping[str, Any]
Tags = Sequence[str | TagSpec]

_LONGEST_POLL_SECONDS = 1
_OUTAGE_SECONDS = 120


class Client:
    """A method for each route. Failures raise `DeepTagError`'s subclasses. Threads may share one."""

    def __init__(self, url: str, key: str, *, timeout: float | None = None) -> None:
        self._connection = Connection(url, key, timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    # Collections

    def create_collection(
        self,
        name: str,
        models: Sequence[str] | None = None,
        *,
        precision: Precision | None = None,
        duplicate_policy: DuplicatePolicy | None = None,
    ) -> Collection:
        body = {"name": name, "models": models, "precision": precision, "duplicate_policy": duplicate_policy}
        return self._connection.call(Collection, "POST", route("collections"), body)

    def collections(self) -> Iterator[Collection]:
        return self._connection.pages(Collection, route("collections"))

    def collection(self, name: str) -> Collection:
        return self._connection.call(Collection, "GET", _in(name))

    def update_collection(self, name: str, change: CollectionChange) -> Collection:
        return self._connection.call(Collection, "PATCH", _in(name), change)

    def delete_collection(self, name: str) -> None:
        self._connection.send("DELETE", _in(name))

    def models(self) -> Iterator[AvailableModel]:
        return self._connection.pages(AvailableModel, route("models"))

    def add_model(self, collection: str, model: str) -> Job:
        return self._connection.call(Job, "POST", _in(collection, "models"), {"model": model})

    def remove_model(self, collection: str, model: str) -> None:
        self._connection.send("DELETE", _in(collection, "models", model))

    # Adding images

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
        form = {"external_id": external_id, "tags": tags, "objects": objects, "metadata": metadata}
        return self._connection.send_files(Uploaded, _in(collection, "images"), "file", [file], **form)

    def upload_batch(
        self, collection: str, files: Sequence[FilePath], details: Sequence[ImageDetails] | None = None
    ) -> UploadedBatch:
        return self._connection.send_files(
            UploadedBatch, _in(collection, "images", "batch"), "files", files, details=details
        )

    def known_sources(self, collection: str, files: Sequence[OfferedFile]) -> KnownSources:
        return self._connection.call(
            KnownSources, "POST", _in(collection, "images", "known"), {"files": files}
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
        return self._connection.call(Job, "POST", _in(collection, "imports"), body)

    def load_vectors(
        self, collection: str, file: FilePath, model: str | None = None, *, on_server: bool = False
    ) -> Job:
        files, path = ([], str(file)) if on_server else ([file], None)
        return self._connection.send_files(
            Job, _in(collection, "vectors"), "file", files, path=path, model=model
        )

    def embed(
        self, files: Sequence[FilePath], model: str | None = None, precision: Precision | None = None
    ) -> Embeddings:
        return self._connection.send_files(
            Embeddings, route("embeddings"), "files", files, model=model, precision=precision
        )

    # Images and tags

    def images(self, collection: str, filter: FilterLike | None = None) -> Iterator[Image]:
        return self._connection.pages(Image, _in(collection, "images"), filter=filter)

    def image(self, collection: str, image_id: int) -> Image:
        return self._connection.call(Image, "GET", _in(collection, "images", image_id))

    def update_image(self, collection: str, image_id: int, change: ImageChange) -> Image:
        return self._connection.call(Image, "PATCH", _in(collection, "images", image_id), change)

    def delete_image(self, collection: str, image_id: int) -> None:
        self._connection.send("DELETE", _in(collection, "images", image_id))

    def download_original(
        self, collection: str, image_id: int, target: FilePath, version: int | None = None
    ) -> None:
        self._connection.download(_in(collection, "images", image_id, "original"), target, version=version)

    def thumbnail(self, collection: str, image_id: int, size: int | None = None) -> bytes:
        return self._connection.send("GET", _in(collection, "images", image_id, "thumbnail"), size=size)

    def versions(self, collection: str, image_id: int) -> Iterator[Picture]:
        return self._connection.pages(Picture, _in(collection, "images", image_id, "versions"))

    def purge_earlier_originals(self, collection: str, image_id: int) -> None:
        self._connection.send("DELETE", _in(collection, "images", image_id, "versions"))

    def vector(self, collection: str, image_id: int, model: str | None = None) -> StoredVector:
        return self._connection.call(
            StoredVector, "GET", _in(collection, "images", image_id, "vector"), model=model
        )

    def tags(self, collection: str) -> Iterator[TagCount]:
        return self._connection.pages(TagCount, _in(collection, "tags"))

    def tag_edits(self, collection: str, image_id: int) -> Iterator[TagEdit]:
        return self._connection.pages(TagEdit, _in(collection, "images", image_id, "tag-edits"))

    def undo_tag_edits(self, collection: str, change: int) -> UndoneEdits:
        return self._connection.call(UndoneEdits, "POST", _in(collection, "tag-edits", change, "undo"))

    # Search

    def search(
        self,
        collection: str,
        *,
        file: FilePath | None = None,
        image_id: int | None = None,
        vector: Iterable[float] | None = None,
        k: int = 10,
        model: str | None = None,
        filter: FilterLike | None = None,
        box: Box | None = None,
        one_per_object: bool = False,
        verify: bool = False,
    ) -> Hits:
        """Give one of `file`, `image_id` and `vector`."""
        options = {
            "k": k,
            "model": model,
            "filter": filter,
            "box": box,
            "one_per_object": one_per_object,
            "verify": verify,
        }
        if file is None:
            query = {
                "image_id": image_id,
                "vector": None if vector is None else [float(number) for number in vector],
            }
            return self._connection.call(Hits, "POST", _in(collection, "search"), query | options)
        if image_id is not None or vector is not None:
            raise InvalidInput("give exactly one of file, image_id and vector")
        return self._connection.send_files(
            Hits, _in(collection, "search", "upload"), "file", [file], **options
        )

    # Duplicates

    def sweep_duplicates(self, collection: str, other: str | None = None) -> Job:
        return self._connection.call(Job, "POST", _in(collection, "duplicates", "sweeps"), {"other": other})

    def duplicate_pairs(
        self,
        collection: str,
        other: str | None = None,
        *,
        relation: Relation | None = None,
        decision: Verdict | Literal["undecided", "any"] | None = None,
    ) -> Iterator[Pair]:
        return self._connection.pages(
            Pair, _in(collection, "duplicates"), other=other, relation=relation, decision=decision
        )

    def duplicate_groups(self, collection: str, other: str | None = None) -> Iterator[Group]:
        return self._connection.pages(Group, _in(collection, "duplicates", "groups"), other=other)

    def export_duplicates(self, collection: str, target: FilePath, other: str | None = None) -> None:
        self._connection.download(_in(collection, "duplicates") + "/export.csv", target, other=other)

    def check_duplicates(self, collection: str, file: FilePath) -> DuplicateCheck:
        return self._connection.send_files(
            DuplicateCheck, _in(collection, "duplicates", "check"), "file", [file]
        )

    def decide_duplicate(
        self,
        collection: str,
        a: int,
        b: int,
        verdict: Verdict | None,
        *,
        other: str | None = None,
        reviewer: str | None = None,
    ) -> Signature:
        request = NewDecision(a=a, b=b, verdict=verdict, other=other, reviewer=reviewer)
        return self._connection.call(Signature, "POST", _in(collection, "duplicates", "decisions"), request)

    def prefer_copy(self, collection: str, image_id: int, *, reviewer: str | None = None) -> Signature:
        return self._connection.call(
            Signature, "PUT", _in(collection, "duplicates", "preferred", image_id), {"reviewer": reviewer}
        )

    def withdraw_preference(self, collection: str, image_id: int) -> None:
        self._connection.send("DELETE", _in(collection, "duplicates", "preferred", image_id))

    # Clustering

    def cluster(self, collection: str, request: ClusteringRequest) -> Job:
        return self._connection.call(Job, "POST", _in(collection, "clusterings"), request)

    def runs(self, collection: str) -> Iterator[Run]:
        return self._connection.pages(Run, _in(collection, "runs"))

    def run(self, run_id: int, members: int | None = None) -> RunWithClusters:
        return self._connection.call(RunWithClusters, "GET", route("runs", run_id), members=members)

    def members(self, run_id: int, cluster: int | None = None) -> Iterator[Member]:
        return self._connection.pages(Member, route("runs", run_id, "members"), cluster=cluster)

    def export_run_table(self, run_id: int, target: FilePath) -> None:
        self._connection.download(route("runs", run_id) + "/export.csv", target)

    def export_run_folders(self, run_id: int, target: FilePath, *, previews: bool = False) -> None:
        """Writes a ZIP archive."""
        self._connection.download(route("runs", run_id) + "/export.zip", target, previews=previews)

    # Access

    def issue_key(self, request: NewKey) -> IssuedKey:
        return self._connection.call(IssuedKey, "POST", route("keys"), request)

    def keys(self) -> Iterator[Key]:
        return self._connection.pages(Key, route("keys"))

    def revoke_key(self, key_id: str) -> None:
        self._connection.send("DELETE", route("keys", key_id))

    def audit(self) -> Iterator[AuditEntry]:
        return self._connection.pages(AuditEntry, route("audit"))

    # Maintenance

    def verify(self, collection: str) -> Job:
        return self._connection.call(Job, "POST", _in(collection, "verifications"))

    def reclaim(self) -> Reclaimed:
        return self._connection.call(Reclaimed, "POST", route("reclaim"))

    def download_catalogue(self, target: FilePath) -> None:
        self._connection.download(route("backup", "catalogue"), target)

    def download_blob(self, kind: str, digest: str, target: FilePath) -> None:
        self._connection.download(route("backup", "blobs", kind, digest), target)

    def restore_blob(self, kind: str, digest: str, file: FilePath) -> None:
        self._connection.put_file(route("backup", "blobs", kind, digest), file)

    def restore_catalogue(self, file: FilePath) -> Restored:
        return Restored.model_validate_json(self._connection.put_file(route("backup", "catalogue"), file))

    # Jobs

    def job(self, job_id: int) -> Job:
        return self._connection.call(Job, "GET", route("jobs", job_id))

    def jobs(self, collection: str) -> Iterator[Job]:
        return self._connection.pages(Job, _in(collection, "jobs"))

    def cancel_job(self, job_id: int) -> Job:
        return self._connection.call(Job, "POST", route("jobs", job_id, "cancel"))

    def resume_job(self, job_id: int) -> Job:
        return self._connection.call(Job, "POST", route("jobs", job_id, "resume"))

    def wait(self, job: Job, on_progress: Callable[[Job], object] = lambda job: None) -> Job:
        """Until it has finished, in whatever way. Jobs outlast an outage, so this waits through a short one."""
        started = last_answer = time.monotonic()
        while not job.finished:
            time.sleep(_pause(job, time.monotonic() - started))
            try:
                job, last_answer = self.job(job.id), time.monotonic()
            except (Unavailable, Overloaded):
                if time.monotonic() - last_answer > _OUTAGE_SECONDS:
                    raise
                time.sleep(1)
            on_progress(job)
        return job

    def result(
        self, job: Job, kind: type[Result], on_progress: Callable[[Job], object] = lambda job: None
    ) -> Result:
        """Wait for the job's result, or raise the error that ended it."""
        job = self.wait(job, on_progress)
        if job.status == "failed" and job.error:
            raise error_of_kind(job.error.kind, job.error.detail)
        if job.status == "cancelled":
            raise Conflict(f"job {job.id} was cancelled")
        if not isinstance(job.result, kind):
            raise DeepTagError(f"job {job.id} is of kind '{job.kind}', and has no {kind.__name__}")
        return job.result


def _pause(job: Job, elapsed: float) -> float:
    """Each poll takes a little from the workers, so they are rare until the end is near."""
    left = elapsed * (job.total - job.done) / job.done if job.total and job.done else elapsed / 4
    return min(_LONGEST_POLL_SECONDS, 0.01 + elapsed / 5, 0.05 + left / 4)


def _in(collection: str, *parts: str | int) -> str:
    return route("collections", collection, *parts)

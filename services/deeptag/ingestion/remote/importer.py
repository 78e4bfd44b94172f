"""Taking in images that lie at URLs: a few downloads at once, and none of what is already stored."""

import hashlib
import itertools
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from deeptag.core.errors import Conflict, DeepTagError
from deeptag.core.fields import Item
from deeptag.core.ingestion import Failure, ImageDetails, ImportResult, Outcome
from deeptag.core.settings import Settings
from deeptag.core.sources import printable
from deeptag.core.urls import filename_in, web_url
from deeptag.ingestion.intake import IncomingFile, Intake
from deeptag.ingestion.remote.addresses import FetchFailed
from deeptag.ingestion.remote.fetcher import Fetcher
from deeptag.jobs.running import JobStopped, RunningJob
from deeptag.storage import arrivals, fetched, images, tags
from deeptag.storage.catalogue import View
from deeptag.storage.images import StoredPicture
from deeptag.storage.statements import batches

_WAS_DELETED = "its image was deleted from the collection; to add it again, fetch with `again`"
# PostgreSQL indexes no more than about 2,700 bytes.
_SOURCE_BYTES = 2000


@dataclass(frozen=True)
class RemoteImage:
    url: str
    filename: str | None = None
    """The URL's last part if omitted."""
    details: ImageDetails = field(default_factory=ImageDetails)
    """Its source is the URL unless given. A stamp that differs from the stored one makes it be fetched again."""
    save: Callable[[Fetcher, Path], None] | None = None
    """For a picture that takes more than a request for `url`."""

    @property
    def name(self) -> str:
        return self.filename or filename_in(self.url)

    @property
    def source(self) -> str:
        whole = printable(self.details.source or self.url.strip()).encode()
        if len(whole) > _SOURCE_BYTES:
            whole = whole[: _SOURCE_BYTES - 65] + b"#" + hashlib.sha256(whole).hexdigest().encode()
        return whole.decode(errors="ignore")

    @property
    def stamp(self) -> str:
        return self.details.stamp or "fetched"

    def failure(self, reason: object) -> Failure:
        return Failure(filename=self.name, reason=str(reason), path=printable(self.url))


Taken = Callable[[RemoteImage, int | DeepTagError], None]
_Wanted = tuple[RemoteImage, StoredPicture | None]


def at_most(limit: int, found: Iterable[Item], name: str, result: ImportResult) -> list[Item]:
    """Says in `result`, before all else that was skipped, if there is more."""
    first = list(itertools.islice(found, limit + 1))
    if len(first) > limit:
        reason = f"it holds more than the limit of {limit:,} images; raise the limit to take the rest"
        result.skipped.insert(0, Failure(filename=filename_in(name), reason=reason, path=name))
    return first[:limit]


class RemoteImporter:
    def __init__(self, settings: Settings, intake: Intake) -> None:
        self.settings = settings
        self._intake = intake

    def take(
        self,
        job: RunningJob,
        wanted: Iterable[RemoteImage],
        result: ImportResult,
        *,
        at_once: int = 4,
        again: bool = False,
        taken: Taken = lambda image, made: None,
    ) -> None:
        """Counts each image in `result` and as a step of the job, and tells `taken` its id or why it has none.

        `taken` is called outside any transaction, and not in order. With `again`, stored and deleted images
        are fetched too. A stored image is offered the tags, and otherwise left as it is.
        """
        tally = _Tally(job, result, taken)
        target = replace(self._intake.target(job.scope, job.collection_id), edit=job.edit)
        fetching: dict[str | None, RemoteImage] = {}

        def incoming(downloads: Iterable[tuple[_Wanted, Future[Path]]]) -> Iterator[IncomingFile]:
            for (image, earlier), download in downloads:
                fetching[image.source] = image
                details = image.details.model_copy(update={"source": image.source, "stamp": image.stamp})
                yield IncomingFile(image.name, _downloaded(job, download), details, earlier, True)

        with (
            tempfile.TemporaryDirectory(dir=self.settings.scratch) as folder,
            closing(self._downloads(tally.unstored(wanted, again), Path(folder), at_once)) as downloads,
        ):
            for committed in self._intake.take(target, incoming(downloads), job.id):
                for file, made, duplicates in committed:
                    image = fetching.pop(file.details.source)
                    if isinstance(made, DeepTagError):
                        tally.note(result.failed, image, made)
                        continue
                    if file.earlier and file.earlier.source != image.source:
                        with job.edit() as edit:
                            fetched.readdress(edit, made.image_id, image.source, image.stamp)
                    result.warnings += map(image.failure, made.warnings)
                    tally.count(image, made.image_id, made.outcome, flagged=bool(duplicates))
                job.advance(0)

    def _downloads(
        self, wanted: Iterable[_Wanted], folder: Path, at_once: int
    ) -> Generator[tuple[_Wanted, Future[Path]]]:
        """In order, and started only a little ahead, so that few files wait on the disk."""
        abandoned = threading.Event()

        def pulse() -> None:
            if abandoned.is_set():
                raise JobStopped

        def download(image: RemoteImage, path: Path) -> Path:
            try:
                pulse()
                image.save(fetcher, path) if image.save else fetcher.save(image.url, path)
            except BaseException:
                path.unlink(missing_ok=True)
                raise
            return path

        window: deque[tuple[_Wanted, Future[Path]]] = deque()
        with Fetcher(self.settings, pulse) as fetcher, ThreadPoolExecutor(at_once, "fetch") as threads:
            try:
                for place, item in enumerate(wanted):
                    window.append((item, threads.submit(download, item[0], folder / str(place))))
                    if len(window) > 2 * at_once:
                        yield window.popleft()
                yield from window
            finally:
                abandoned.set()


@contextmanager
def _downloaded(job: RunningJob, download: Future[Path]) -> Iterator[Path]:
    path = job.wait_for(download)
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


@dataclass
class _Tally:
    job: RunningJob
    result: ImportResult
    taken: Taken
    _claimed: set[tuple[str, str]] = field(default_factory=set)

    def count(self, image: RemoteImage, image_id: int, outcome: Outcome, *, flagged: bool = False) -> None:
        self.result.count(outcome, flagged=flagged)
        self.job.done += 1
        self.taken(image, image_id)

    def note(self, among: list[Failure], image: RemoteImage, error: DeepTagError) -> None:
        among.append(image.failure(error))
        self.job.done += 1
        self.taken(image, error)

    def unstored(self, wanted: Iterable[RemoteImage], again: bool) -> Iterator[_Wanted]:
        """The others are counted here."""
        for batch in batches(filter(self._is_sound, wanted), 500):
            with self.job.view() as view:
                deleted = images.stamps_when_deleted(view, (image.source for image in batch))
                found = [(image, _stored_as(view, image)) for image in batch]
            offered = [
                (earlier.image_id, tag)
                for image, earlier in found
                if isinstance(earlier, StoredPicture)
                for tag in image.details.tags
            ]
            if offered:
                with self.job.edit() as edit:
                    tags.offer(edit, offered)
            for image, earlier in found:
                if isinstance(earlier, Conflict):
                    self.note(self.result.failed, image, earlier)
                elif earlier and (earlier.source, earlier.stamp) == (image.source, image.stamp) and not again:
                    # What this job stored before an interruption is still its own work.
                    own: Outcome = "added" if earlier.version == 1 else "replaced"
                    self.count(image, earlier.image_id, own if earlier.job_id == self.job.id else "unchanged")
                elif not (earlier or again) and deleted.get(image.source) == image.stamp:
                    self.note(self.result.skipped, image, Conflict(_WAS_DELETED))
                else:
                    yield image, earlier
            self.job.advance(0)

    def _is_sound(self, image: RemoteImage) -> bool:
        """Two arrivals must never stand for one image."""
        names = {("source", image.source), ("id", image.details.external_id or "")} - {("id", "")}
        try:
            web_url(image.url)
        except ValueError as error:
            self.note(self.result.failed, image, FetchFailed(str(error)))
            return False
        if taken := names & self._claimed:
            repeated = (
                "it is listed twice" if taken == names else "its URL or external id is another entry's too"
            )
            self.note(
                self.result.skipped if taken == names else self.result.failed, image, Conflict(repeated)
            )
            return False
        self._claimed |= names
        return True


def _stored_as(view: View, image: RemoteImage) -> StoredPicture | Conflict | None:
    try:
        return arrivals.known(view, image.details.model_copy(update={"source": image.source}))
    except Conflict as error:
        return error

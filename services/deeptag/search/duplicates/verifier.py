"""The services' way to have pixels compared, in workers."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from deeptag.core.images import Picture
from deeptag.core.settings import Settings
from deeptag.jobs.workers import WorkerDied, WorkerPool
from deeptag.search.duplicates import records, tasks
from deeptag.search.duplicates.findings import Finding
from deeptag.search.duplicates.records import StoredFingerprint
from deeptag.search.duplicates.tasks import Source
from deeptag.storage import masters
from deeptag.storage.blobs import BlobStore
from deeptag.storage.catalogue import Catalogue, View
from deeptag.storage.images import StoredPicture

Result = TypeVar("Result")


class Verifier:
    def __init__(self, settings: Settings, catalogue: Catalogue, blobs: BlobStore, pool: WorkerPool) -> None:
        self.pool = pool
        self._settings = settings
        self._catalogue = catalogue
        self.blobs = blobs

    def start_fingerprint(self, preview: Source) -> Future[tuple[bytes, bytes]]:
        return self.pool.submit(tasks.fingerprint, self.blobs, preview)

    def start_query_fingerprint(self, preview: Source) -> Future[tuple[bytes, bytes]]:
        return self.pool.submit(tasks.query_fingerprint, self.blobs, preview)

    def stored(self, made: tuple[bytes, bytes]) -> StoredFingerprint:
        return StoredFingerprint(self.blobs.put("fingerprints", made[0]), words=made[1])

    def fingerprinting(
        self, pictures: Iterable[StoredPicture]
    ) -> Iterator[tuple[StoredPicture, StoredFingerprint]]:
        """One of each set of identical files."""
        distinct = {picture.sha256: picture for picture in pictures}.values()
        for picture, pending in self.pool.in_order(
            distinct, lambda picture: self.start_fingerprint(masters.preview_of(picture))
        ):
            yield picture, self.stored(pending.result())

    def keep(self, view: View, made: Sequence[tuple[StoredPicture, StoredFingerprint]]) -> None:
        # Only a cache of stored pictures changes, so a reader's search may do it.
        with self._catalogue.edit(view.scope, view.id, "read") as edit:
            edit.note("fingerprinted", (picture.image_id for picture, _ in made))
            records.add_fingerprints(
                edit, self.blobs, {picture.content: fingerprint for picture, fingerprint in made}
            )

    def fingerprints(self, view: View, pictures: Sequence[StoredPicture]) -> dict[str, StoredFingerprint]:
        """By SHA-256. Those that are missing are made now, and kept."""
        found = records.fingerprints_of(view, {picture.content for picture in pictures})
        if made := list(self.fingerprinting(picture for picture in pictures if picture.content not in found)):
            self.keep(view, made)
        return found | {picture.content: fingerprint for picture, fingerprint in made}

    def start_comparing(self, picture: Source, others: Sequence[str]) -> Future[list[Finding | None]]:
        return self.pool.submit(tasks.compare, self.blobs, picture, others)

    def spread(
        self,
        task: Callable[[BlobStore, Source, Sequence[str]], list[Result]],
        picture: Source,
        others: Sequence[str],
    ) -> list[Result]:
        """Shared out over the workers, for a caller who is waiting. The likeliest, which cost most, come first."""
        shares = min(self.pool.size, len(others))
        pending = [
            self.pool.submit(task, self.blobs, picture, others[share::shares]) for share in range(shares)
        ]
        return [pending[place % shares].result()[place // shares] for place in range(len(others))]

    def pixel_digest_of_file(self, path: Path) -> str | None:
        """None if it cannot be had, which leaves a pair as a copy."""
        limits = self._settings
        with suppress(WorkerDied):
            return self.pool.submit(
                tasks.pixel_digest, path, limits.max_pixels, timeout=limits.decode_timeout
            ).result()
        return None

    def pixel_digests(
        self, view: View, pictures: Iterable[StoredPicture], fingerprints: Mapping[str, StoredFingerprint]
    ) -> dict[str, str]:
        """By SHA-256, for the masters within reach. Each takes a whole decode, so it is kept."""

        def completed(picture: StoredPicture) -> tuple[StoredPicture, StoredFingerprint]:
            with masters.original_file(self.blobs, picture) as path:
                digest = self.pixel_digest_of_file(path) if path else None
            return picture, replace(fingerprints[picture.content], pixel_digest=digest)

        distinct = {picture.content: picture for picture in pictures}
        lacking = [picture for content, picture in distinct.items() if not fingerprints[content].pixel_digest]
        with ThreadPoolExecutor(self.pool.size) as threads:
            made = [(picture, full) for picture, full in threads.map(completed, lacking) if full.pixel_digest]
        if made:
            self.keep(view, made)
        known = {content: fingerprints[content] for content in distinct} | {
            picture.content: full for picture, full in made
        }
        return {content: full.pixel_digest for content, full in known.items() if full.pixel_digest}


def may_be_identical(
    a: Picture | StoredPicture, preview_of_a: str | None, b: StoredPicture, finding: Finding | None
) -> bool:
    if (a.width, a.height) != (b.width, b.height):
        return False
    # Equal pixels give equal previews, unless a format is reduced in a way of its own as it is decoded.
    if preview_of_a == b.preview or a.media_type == b.media_type == "image/jpeg":
        return preview_of_a == b.preview
    return finding is not None and finding.in_register

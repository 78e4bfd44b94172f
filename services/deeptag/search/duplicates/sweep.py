"""The job that compares each image not yet swept with its candidates."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass

import numpy as np

from deeptag.core.duplicates import SweepRequest, SweepResult
from deeptag.core.errors import InvalidInput
from deeptag.jobs.running import RunningJob
from deeptag.search.duplicates import records
from deeptag.search.duplicates.candidates import Candidates
from deeptag.search.duplicates.findings import IDENTICAL, Finding
from deeptag.search.duplicates.records import Match, StoredFingerprint
from deeptag.search.duplicates.verifier import Verifier, may_be_identical
from deeptag.storage import spaces, vectors
from deeptag.storage.catalogue import Catalogue, View, sibling
from deeptag.storage.images import StoredPicture
from deeptag.storage.spaces import Space
from deeptag.storage.statements import batches

SWEEP = "duplicate-sweep"

_IMAGES_A_COMMIT = 128


def shared_spaces(view: View, other: View) -> tuple[Space, Space]:
    theirs = {(space.model, space.revision): space for space in spaces.spaces_of(other) if space.ready}
    for space in spaces.spaces_of(view):
        if space.ready and (space.model, space.revision) in theirs:
            return space, theirs[space.model, space.revision]
    remedy = spaces.how_to_add(other.name, spaces.ready_space(view, None).model)
    raise InvalidInput(f"'{view.name}' and '{other.name}' have no backbone in common; {remedy}")


@dataclass(frozen=True)
class _Direction:
    """The new images of one collection, against all the images of the same or another."""

    space: Space
    against: Space
    pictures: list[StoredPicture]


class Sweeper:
    def __init__(self, catalogue: Catalogue, candidates: Candidates, verifier: Verifier) -> None:
        self._catalogue = catalogue
        self._candidates = candidates
        self._verifier = verifier

    def run(self, job: RunningJob, request: SweepRequest) -> SweepResult:
        job.see_everything()
        with job.view() as view:
            other = sibling(view, request.other)
            ours, theirs = shared_spaces(view, other)
            directions = [_Direction(ours, theirs, records.unswept(view, other))]
            if other.id != view.id:
                directions.append(_Direction(theirs, ours, records.unswept(other, view)))
            bare = {side.id: (side, records.without_fingerprint(side)) for side in (view, other)}
        job.total = sum(len(direction.pictures) for direction in directions) + sum(
            len(pictures) for _, pictures in bare.values()
        )
        for side, pictures in bare.values():
            goal = job.done + len(pictures)
            for made in batches(self._verifier.fingerprinting(pictures), 32):
                self._verifier.keep(side, made)
                job.advance(len(made))
            job.advance(goal - job.done)
        compared: set[frozenset[str]] = set()
        for direction in directions:
            self._sweep(job, direction, compared)
        return SweepResult(
            swept=sum(len(direction.pictures) for direction in directions), compared=len(compared)
        )

    def _sweep(self, job: RunningJob, direction: _Direction, compared: set[frozenset[str]]) -> None:
        identical: dict[str, list[StoredPicture]] = {}
        for picture in direction.pictures:
            identical.setdefault(picture.content, []).append(picture)
        for place, batch in enumerate(batches(identical.values(), _IMAGES_A_COMMIT)):
            with self._catalogue.view(job.scope, direction.space.collection_id) as view:
                against = sibling(view, direction.against.collection_id)
                if place == 0:
                    self._candidates.rebuild_words(against)
                plan, fingerprints = self._plan(
                    view, against, direction, [files[0] for files in batch], compared
                )
            found = list(self._matches(job, view, against, plan, fingerprints))
            done = [picture for files in batch for picture in files]
            with self._catalogue.edit(job.scope, view.id, "read") as edit:
                records.add_matches(edit, found)
                records.mark_swept(edit, against.id, done)
            job.advance(len(done) - len(plan))

    def _plan(
        self,
        view: View,
        against: View,
        direction: _Direction,
        pictures: Sequence[StoredPicture],
        compared: set[frozenset[str]],
    ) -> tuple[dict[StoredPicture, list[StoredPicture]], dict[str, StoredFingerprint]]:
        blocks = vectors.for_index(view, direction.space, [picture.image_id for picture in pictures])
        stored = {
            int(i): vector
            for block in blocks
            for i, vector in zip(block.image_ids, block.vectors, strict=True)
        }
        pictures = [picture for picture in pictures if picture.image_id in stored]
        fingerprints = self._verifier.fingerprints(view, pictures)
        candidates = self._candidates.of(
            against,
            direction.against,
            np.array([stored[picture.image_id] for picture in pictures]).reshape(
                -1, direction.space.dimension
            ),
            [fingerprints[picture.content].words for picture in pictures],
            [picture.content for picture in pictures],
        )
        plan = {}
        for picture, others in zip(pictures, candidates, strict=True):
            pairs = {frozenset((picture.content, other.content)): other for other in others}
            plan[picture] = [other for pair, other in pairs.items() if pair not in compared]
            compared.update(pairs)
        return plan, fingerprints | self._verifier.fingerprints(
            against, [other for others in plan.values() for other in others]
        )

    def _matches(
        self,
        job: RunningJob,
        view: View,
        against: View,
        plan: dict[StoredPicture, list[StoredPicture]],
        fingerprints: dict[str, StoredFingerprint],
    ) -> Iterator[Match]:
        def start(picture: StoredPicture) -> Future[list[Finding | None]]:
            others = [fingerprints[other.content].blob for other in plan[picture]]
            return self._verifier.start_comparing(fingerprints[picture.content].blob, others)

        def pixel_digest(side: View, picture: StoredPicture) -> str | None:
            fingerprints[picture.content] = self._verifier.with_pixel_digest(
                side, picture, fingerprints[picture.content]
            )
            return fingerprints[picture.content].pixel_digest

        for picture, pending in self._verifier.pool.in_order(plan, start):
            for other, finding in zip(plan[picture], pending.result(), strict=True):
                same_look = fingerprints[picture.content].blob == fingerprints[other.content].blob
                if may_be_identical(picture, other, finding, same_look=same_look):
                    digest = pixel_digest(view, picture)
                    finding = IDENTICAL if digest and digest == pixel_digest(against, other) else finding
                if finding:
                    yield picture.content, other.content, finding
            job.advance()

"""The job that compares each image not yet swept with its candidates."""

import itertools
from concurrent.futures import Future
from dataclasses import dataclass, field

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


@dataclass(frozen=True)
class _Plan:
    candidates: dict[StoredPicture, list[StoredPicture]]
    fingerprints: dict[str, StoredFingerprint]


def sweep(
    catalogue: Catalogue, candidates: Candidates, verifier: Verifier, job: RunningJob, request: SweepRequest
) -> SweepResult:
    job.see_everything()
    with job.view() as view:
        other = sibling(view, request.other)
        ours, theirs = shared_spaces(view, other)
        directions = [_Direction(ours, theirs, records.unswept(view, other))]
        if other.id != view.id:
            directions.append(_Direction(theirs, ours, records.unswept(other, view)))
        bare = [(side, records.without_fingerprint(side)) for side in (view, other)[: len(directions)]]
    new = sum(len(direction.pictures) for direction in directions)
    job.total = new + sum(len(pictures) for _, pictures in bare)
    run = _Run(catalogue, candidates, verifier, job)
    for side, pictures in bare:
        run.fingerprint(side, pictures)
    for direction in directions:
        run.compare(direction)
    return SweepResult(swept=new, compared=len(run.compared))


@dataclass
class _Run:
    catalogue: Catalogue
    candidates: Candidates
    verifier: Verifier
    job: RunningJob
    compared: set[frozenset[str]] = field(default_factory=set)

    def fingerprint(self, view: View, pictures: list[StoredPicture]) -> None:
        """All of them before any comparison, so that the word index is whole."""
        goal = self.job.done + len(pictures)
        for made in batches(self.verifier.fingerprinting(pictures), 32):
            self.verifier.keep(view, made)
            self.job.advance(len(made))
        self.job.advance(goal - self.job.done)

    def compare(self, direction: _Direction) -> None:
        same_bytes: dict[str, list[StoredPicture]] = {}
        for picture in direction.pictures:
            same_bytes.setdefault(picture.content, []).append(picture)
        for place, batch in enumerate(batches(same_bytes.values(), _IMAGES_A_COMMIT)):
            with self.catalogue.view(self.job.scope, direction.space.collection_id) as view:
                against = sibling(view, direction.against.collection_id)
                if place == 0:
                    self.candidates.merge_words(against, len(same_bytes))
                plan = self._plan(view, against, direction, [files[0] for files in batch])
            found = self._matches(view, plan)
            done = [picture for files in batch for picture in files]
            with self.catalogue.edit(self.job.scope, view.id, "read") as edit:
                records.add_matches(edit, found)
                records.mark_swept(edit, against.id, done)
            self.job.advance(len(done) - len(plan.candidates))

    def _plan(self, view: View, against: View, direction: _Direction, pictures: list[StoredPicture]) -> _Plan:
        stored = vectors.by_image(view, direction.space, [picture.image_id for picture in pictures])
        pictures = [picture for picture in pictures if picture.image_id in stored]
        if not pictures:
            return _Plan({}, {})
        fingerprints = self.verifier.fingerprints(view, pictures)
        nearest = self.candidates.of(
            against,
            direction.against,
            np.array([stored[picture.image_id] for picture in pictures]),
            [fingerprints[picture.content].words for picture in pictures],
            [picture.content for picture in pictures],
        )
        candidates = {}
        for picture, others in zip(pictures, nearest, strict=True):
            pairs = {frozenset((picture.content, other.content)): other for other in others}
            candidates[picture] = [other for pair, other in pairs.items() if pair not in self.compared]
            self.compared.update(pairs)
        every_other = [other for others in candidates.values() for other in others]
        return _Plan(candidates, fingerprints | self.verifier.fingerprints(against, every_other))

    def _matches(self, view: View, plan: _Plan) -> list[Match]:
        def start(picture: StoredPicture) -> Future[list[Finding | None]]:
            others = [plan.fingerprints[other.content].blob for other in plan.candidates[picture]]
            return self.verifier.start_comparing(plan.fingerprints[picture.content].blob, others)

        found: dict[tuple[StoredPicture, StoredPicture], Finding | None] = {}
        for picture, pending in self.verifier.pool.in_order(plan.candidates, start):
            for other, finding in zip(plan.candidates[picture], pending.result(), strict=True):
                found[picture, other] = finding
            self.job.advance()
        suspects = [(a, b) for (a, b), finding in found.items() if may_be_identical(a, a.preview, b, finding)]
        digests = self.verifier.pixel_digests(view, itertools.chain(*suspects), plan.fingerprints)
        for a, b in suspects:
            if a.content in digests and digests[a.content] == digests.get(b.content):
                found[a, b] = IDENTICAL
        return [(a.content, b.content, finding) for (a, b), finding in found.items() if finding]

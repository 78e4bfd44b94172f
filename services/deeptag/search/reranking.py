"""Putting first the hits whose pixels match the query's."""

import itertools
from collections.abc import Iterator

from deeptag.core.arrays import Vectors
from deeptag.core.filters import Filter
from deeptag.core.search import Hit
from deeptag.search.duplicates import tasks
from deeptag.search.duplicates.candidates import Candidates
from deeptag.search.duplicates.tasks import Source
from deeptag.search.duplicates.verifier import Verifier
from deeptag.search.indexes import Indexes
from deeptag.storage import images
from deeptag.storage.catalogue import View
from deeptag.storage.images import StoredPicture
from deeptag.storage.spaces import Space


class Reranker:
    def __init__(self, indexes: Indexes, candidates: Candidates, verifier: Verifier) -> None:
        self._indexes = indexes
        self._candidates = candidates
        self._verifier = verifier

    def reranked(
        self,
        view: View,
        space: Space,
        vector: Vectors,
        preview: Source,
        wanted: Filter | None,
        ranked: Iterator[Hit],
    ) -> Iterator[Hit]:
        """The verified hits, and then all the others in their order."""
        # It brings in OpenCV, which most commands do without.
        from deeptag.search.verification.reranking import CANDIDATES, WORD_CANDIDATES

        pending = self._verifier.start_query_fingerprint(preview)
        nearest = {hit.id: hit for hit in itertools.islice(ranked, CANDIDATES)}
        fingerprint, words = pending.result()
        # A small detail can lie far from its picture by cosine.
        (alike,) = self._candidates.by_words(view, [words], WORD_CANDIDATES)
        tried = self._as_hits(view, space, vector, alike, wanted) | nearest
        pictures = [picture for picture in images.pictures_by_id(view, tried).values() if picture.sha256]
        stored = self._verifier.fingerprints(view, pictures)
        found = self._verifier.spread(
            tasks.match_strengths, fingerprint, [entry.blob for entry in stored.values()]
        )
        strengths = dict(zip(stored, found, strict=True))
        for hit in tried.values():
            hit.verified = round(strengths.get(hit.sha256 or "", 0), 4)
        # Strengths that differ by little say nothing, and then the cosine finds the very same picture.
        verified = sorted(
            (hit for hit in tried.values() if hit.verified),
            key=lambda hit: (-round(hit.verified or 0, 1), -hit.score, hit.id),
        )
        yield from verified
        first = {hit.id for hit in verified}
        yield from (hit for hit in itertools.chain(nearest.values(), ranked) if hit.id not in first)

    def _as_hits(
        self, view: View, space: Space, vector: Vectors, alike: list[StoredPicture], wanted: Filter | None
    ) -> dict[int, Hit]:
        found = images.by_ids(view, (picture.image_id for picture in alike), wanted)
        (cosines,) = self._indexes.nearest(view, space, vector[None], len(found), list(found))
        return {image_id: Hit(**vars(found[image_id]), score=cosine) for image_id, cosine in cosines.items()}

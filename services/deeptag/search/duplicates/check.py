"""Checking one picture that is not in the collection against those that are."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from deeptag.core.arrays import Vectors
from deeptag.core.duplicates import Duplicate, DuplicateCheck
from deeptag.core.images import Picture
from deeptag.search.duplicates import decisions, tasks
from deeptag.search.duplicates.candidates import Candidates
from deeptag.search.duplicates.evidence import described, evidence, surest_first
from deeptag.search.duplicates.findings import IDENTICAL, Finding
from deeptag.search.duplicates.verifier import Verifier, may_be_identical
from deeptag.storage import images
from deeptag.storage.catalogue import View
from deeptag.storage.spaces import Space

_MOST_REPORTED = 1000

Found = dict[str, Finding]
"""By the SHA-256 of the stored picture."""


class Checker:
    def __init__(self, candidates: Candidates, verifier: Verifier) -> None:
        self._candidates = candidates
        self._verifier = verifier

    def findings(
        self,
        view: View,
        space: Space,
        picture: Picture,
        preview: str,
        vector: Vectors,
        fingerprint: tuple[bytes, bytes],
        file: Path | None,
    ) -> Found:
        """`preview` is a digest. Without the `file`, the same pixels in other bytes count as a copy."""
        data, words = fingerprint
        (others,) = self._candidates.of(view, space, vector[None], [words], [picture.sha256 or ""])
        stored = self._verifier.fingerprints(view, others)
        compared = self._verifier.spread(
            tasks.compare, data, [stored[other.content].blob for other in others]
        )
        found = {other.content: finding for other, finding in zip(others, compared, strict=True) if finding}
        suspects = [
            other for other in others if may_be_identical(picture, preview, other, found.get(other.content))
        ]
        if file and suspects:
            with ThreadPoolExecutor(1) as meanwhile:
                own = meanwhile.submit(self._verifier.pixel_digest_of_file, file)
                theirs = self._verifier.pixel_digests(view, suspects, stored)
            found |= {content: IDENTICAL for content, digest in theirs.items() if digest == own.result()}
        return found


def report(view: View, picture: Picture, found: Found, *, besides: int | None = None) -> DuplicateCheck:
    found = found | {picture.sha256 or "": IDENTICAL}
    stored = images.pictures_by_content(
        view, found.keys() - decisions.declared_apart(view, picture.sha256 or "")
    )[:_MOST_REPORTED]
    duplicates = []
    for other in stored:
        if other.image_id != besides:
            image = described(other, view.name)
            duplicates.append(Duplicate(**vars(evidence(found[other.content], picture, image)), image=image))
    return DuplicateCheck(duplicates=sorted(duplicates, key=surest_first))

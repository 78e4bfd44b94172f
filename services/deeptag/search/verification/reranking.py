"""Verification for search: does a visitor's photo, or a detail, show this catalogue entry?"""

from functools import lru_cache

import numpy as np

from deeptag.search.verification.evidence import Evidence, evidence_for
from deeptag.search.verification.exhibit import exhibit_in
from deeptag.search.verification.fingerprint import Fingerprint, fingerprint_of
from deeptag.search.verification.verdict import confidence, shares_the_subject
from deeptag.search.verification.words import words_of

CANDIDATES = 50
"""How many of the nearest entries to verify."""

WORD_CANDIDATES = 10
"""How many more to take from a `WordIndex`. A small painting on a large wall embeds as a wall."""


def words_to_look_up(query: Fingerprint) -> bytes:
    return b"".join(words_of(view) for view in _views(query))


def match_strength(query: Fingerprint, entry: Fingerprint) -> float:
    """0 when unverified, otherwise up to 1. A stable sort on it leaves the unverified in their order."""
    for view in _views(query):
        if strengths := [confidence(found) for found in evidence_for(view, entry) if _shows_it(found)]:
            return max(strengths)
    return 0.0


@lru_cache(maxsize=4)  # One query meets all its candidates in a row.
def _views(query: Fingerprint) -> tuple[Fingerprint, ...]:
    """A small or plain painting loses its keypoints to the wall, so it gets a second chance alone."""
    exhibit = exhibit_in(query.grey)
    return (query,) if exhibit is None else (query, fingerprint_of(np.dstack([exhibit] * 3)))


def _shows_it(evidence: Evidence) -> bool:
    """More lenient than the verdict on duplicates: glare, or someone's head, may hide a part."""
    agreement = evidence.agreement
    needed = 0.85 if agreement.extent < 0.3 or evidence.is_page else 0.6
    if agreement.likeness < needed:
        return False
    return shares_the_subject(evidence) or min(agreement.extent, agreement.core) > 0.5

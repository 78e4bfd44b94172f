"""Verification for search: does a visitor's photo, or a detail, show this catalogue entry?"""

from deeptag.search.verification.evidence import evidence_for
from deeptag.search.verification.fingerprint import Fingerprint
from deeptag.search.verification.verdict import confidence, relation_shown

CANDIDATES = 50
"""How many of the nearest entries to verify."""


def match_strength(query: Fingerprint, entry: Fingerprint) -> float:
    """0 when unverified, otherwise up to 1. A stable sort on it leaves the unverified in their order."""
    return max(
        (confidence(found) for found in evidence_for(query, entry) if relation_shown(found)), default=0.0
    )

"""The rules that turn evidence into a relation."""

from typing import Literal

from deeptag.search.verification.evidence import Evidence

Relation = Literal["copy", "another_shot"]


def relation_shown(evidence: Evidence) -> Relation | None:
    agreement = evidence.agreement
    if evidence.coverage < 0.25 or agreement.central_agreeing < 0.12 or agreement.contradiction > 0.5:
        return None
    if agreement.likeness > 0.9 and agreement.central_likeness > 0.7:
        return "copy"
    if evidence.support >= 25 and agreement.central_likeness > 0.65:
        return "another_shot"
    return None


def confidence(evidence: Evidence) -> float:
    return max(0.0, (evidence.agreement.likeness + evidence.agreement.central_likeness) / 2)

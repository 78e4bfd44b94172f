"""The rules that turn evidence into a relation."""

from typing import Literal

from deeptag.search.verification.evidence import Evidence

Relation = Literal["copy", "another_shot"]


def relation_shown(evidence: Evidence) -> Relation | None:
    agreement, fit = evidence.agreement, evidence.fit
    if (
        evidence.coverage < 0.25
        or agreement.extent < 0.15
        or agreement.conflict > 0.22
        or agreement.gap > 0.85
    ):
        return None
    rigid = fit and (fit.drift < 0.2 or (fit.bend < 0.35 and fit.drift < 0.8))
    if rigid and agreement.peak > 0.85 and agreement.likeness > 0.65:
        return "copy"
    if evidence.support >= 25 and agreement.likeness > 0.65 and agreement.extent > 0.35:
        return "another_shot"
    return None


def confidence(evidence: Evidence) -> float:
    return max(0.0, (evidence.agreement.likeness + evidence.agreement.peak) / 2)

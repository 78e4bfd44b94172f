"""The rules that turn evidence into a relation. The numbers were set on the benchmark's tuning half."""

import math
from typing import Literal

from deeptag.search.verification.evidence import CLOSE_AREA, Evidence

Relation = Literal["copy", "another_shot"]


def relation_shown(evidence: Evidence) -> Relation | None:
    if not shares_the_subject(evidence):
        return None
    agreement = evidence.agreement
    if agreement.peak > (0.75 if agreement.is_clean else 0.85) and agreement.likeness > 0.55 and _is_one_exposure(evidence):
        return None if _is_another_sheet(evidence) else "copy"
    if evidence.support >= 25 and agreement.likeness > 0.62 and min(agreement.core, agreement.extent) > 0.4:
        return None if evidence.ground.is_page else "another_shot"
    return None


def confidence(evidence: Evidence) -> float:
    agreement = evidence.agreement
    return min(1.0, max(0.0, (agreement.likeness + agreement.peak) / 2 - agreement.conflict))


def shares_the_subject(evidence: Evidence) -> bool:
    """And not merely a watermark, caption, chart, frame or backdrop."""
    agreement = evidence.agreement
    if agreement.extent < 0.15 or agreement.gap > 0.85 or agreement.conflict > 0.25:
        return False
    if agreement.core < 0.17:  # A blank middle is no objection if nothing else is.
        return agreement.extent > 0.25 and agreement.gap < 0.2 and evidence.ground.tone_likeness > 0.97
    # Another viewpoint blurs the agreement everywhere. Another object spoils one place of an exact match.
    spoilt = agreement.conflict > 0.12 and (agreement.gap > 0.5 or agreement.core < 0.6)
    return not (spoilt and agreement.peak > 0.93)


def _is_one_exposure(evidence: Evidence) -> bool:
    fit = evidence.fit
    if fit is None:
        return False
    pixel = math.pow(evidence.overlay.inside.size / CLOSE_AREA, 0.25)  # Small pictures show less parallax.
    if fit.bend < 0.3 * pixel:  # A camera in the hand never returns to the very same place.
        return fit.drift < 0.7 * pixel
    flawless = evidence.agreement.likeness > 0.95 and evidence.agreement.peak > 0.98
    return fit.drift < (0.4 if flawless else 0.13) * pixel


def _is_another_sheet(evidence: Evidence) -> bool:
    """Pages with the same ruling, print or stamp."""
    ground, agreement = evidence.ground, evidence.agreement
    if not ground.is_page or ground.grain_likeness > 0.3:
        return False
    own_grain = ground.smoother > max(0.1, ground.rougher / 1.4) and ground.grain_likeness < 0.12
    return own_grain or agreement.extent < 0.4 or agreement.speck > 0.07

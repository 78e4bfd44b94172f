"""The rules that turn evidence into a relation. The numbers come from `benchmarks.duplicates`."""

import math
from typing import Literal

from deeptag.search.verification.edges import CELL
from deeptag.search.verification.evidence import CLOSE_AREA, Evidence

Relation = Literal["copy", "another_shot"]

GRAIN = 0.06  # Grey levels; below this the ground is flat.


def relation_shown(evidence: Evidence) -> Relation | None:
    if not shares_the_subject(evidence):
        return None
    agreement = evidence.agreement
    if (
        agreement.peak > (0.75 if agreement.is_clean else 0.85)
        and agreement.likeness > 0.55
        and _is_one_exposure(evidence)
    ):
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
    if agreement.core < 0.12:
        # A crop can have its subject to one side. What surrounds a blank middle is a frame.
        aside = agreement.extent > 0.25 and agreement.lopsidedness > 0.08 and agreement.gap < 0.2
        return aside and evidence.ground.tone_likeness > 0.97
    return not _has_another_object(evidence) and not _shares_only_an_emblem(evidence)


def _has_another_object(evidence: Evidence) -> bool:
    """Another viewpoint blurs the agreement everywhere. Another object spoils one place of an exact match."""
    agreement = evidence.agreement
    if agreement.peak < 0.93:
        return False
    small_object = agreement.spot > (0.2 if agreement.conflict > 0.07 else 0.26)
    return (
        (agreement.conflict > 0.12 and (agreement.gap > 0.5 or agreement.core < 0.6))
        or (agreement.conflict > 0.07 and agreement.core < 0.25)
        or (small_object and agreement.peak > 0.97 and evidence.same_framing)
    )


def _shares_only_an_emblem(evidence: Evidence) -> bool:
    """Differing margins could be a mount, but a mount changes the framing."""
    rows, columns = evidence.agreement.window
    uncovered = (rows.stop - rows.start) * (columns.stop - columns.start) * CELL**2
    return evidence.same_framing and uncovered < 0.45 * evidence.overlay.inside.size


def _is_one_exposure(evidence: Evidence) -> bool:
    fit = evidence.fit
    if fit is None:
        return False
    pixel = math.pow(evidence.overlay.inside.size / CLOSE_AREA, 0.25)  # Small pictures show less parallax.
    drift, bend = fit.drift / pixel, fit.bend / pixel
    flawless = evidence.agreement.likeness > 0.95 and evidence.agreement.peak > 0.98
    same_noise = evidence.ground.smoother > GRAIN and evidence.ground.grain_likeness > 0.3
    # A camera in the hand never returns to the very same place, so a fit without perspective may be noisier.
    return drift < min(0.7, (0.4 if flawless or same_noise else 0.145) + 0.05 / (bend**2 + 1e-6))


def _is_another_sheet(evidence: Evidence) -> bool:
    """Pages with the same ruling, print or stamp."""
    ground, agreement = evidence.ground, evidence.agreement
    if not ground.is_page or (ground.smoother > GRAIN and ground.grain_likeness > 0.2):
        return False
    own_grain = ground.smoother > max(GRAIN, ground.rougher / 1.4) and ground.grain_likeness < 0.14
    little_on_it = agreement.extent < 0.6 or evidence.support < 40  # Ruling has no distinct keypoints.
    own_marks = agreement.spot > 0.04 or (agreement.speck > 0.07 and evidence.same_framing)
    return own_grain or little_on_it or own_marks

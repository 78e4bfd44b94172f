"""The rules that turn evidence into a relation. The numbers come from `benchmarks.duplicates`."""

import math
from typing import Literal

from deeptag.search.verification.edges import CELL
from deeptag.search.verification.evidence import CLOSE_AREA, WELL_SUPPORTED, Evidence
from deeptag.search.verification.tones import retouched

Relation = Literal["copy", "another_shot"]

DRIFT = 0.135  # Pixels; what resampling and compression leave.
GRAIN = 0.06  # Grey levels; below this the ground is flat.


def is_obvious_copy(glance: Evidence) -> bool:
    """Edges everywhere, and all the same: that leaves no room for parallax, a watermark or another object."""
    agreement = glance.agreement
    return (
        glance.support >= 30
        and agreement.likeness > 0.98
        and agreement.extent > 0.6
        and agreement.core > 0.85
        and agreement.spot < 0.02
        and agreement.blot < 0.3
        and not glance.is_page
    )


def is_obvious_shot(glance: Evidence) -> bool:
    """Clearly one scene, with far more drift than noise can cause."""
    moved = glance.support >= 60 and glance.fit is not None and glance.fit.drift > 2 * DRIFT
    return (
        moved
        and min(glance.agreement.core, glance.agreement.extent) > 0.75
        and relation_shown(glance) == "another_shot"
    )


def relation_shown(evidence: Evidence) -> Relation | None:
    if not shares_the_subject(evidence):
        return None
    agreement = evidence.agreement
    one_exposure = _is_one_exposure(evidence)
    if one_exposure and _differs_only_by_edits(evidence):
        return None if _is_another_sheet(evidence) else "copy"
    # What lies exactly in place and leaves much unexplained is an overlay on two pictures, not a second view.
    in_place = one_exposure or evidence.fit is None or evidence.fit.bend < 0.5
    needed = 0.65 if in_place else 0.4
    if (
        evidence.support >= 25
        and agreement.likeness > 0.62
        and min(agreement.core, agreement.extent) > needed
    ):
        return None if evidence.is_page else "another_shot"
    return None


def may_be_bent(evidence: Evidence) -> bool:
    """Many keypoints match, yet no plane transform fits."""
    return evidence.support >= WELL_SUPPORTED and not _is_one_exposure(evidence) and not evidence.is_page


def is_bowed_copy(bowed: Evidence) -> bool:
    """A curve can absorb some parallax too, so it gets none of the allowances of a plane transform."""
    exact = bowed.agreement.peak > 0.93 and bowed.fit is not None and bowed.fit.drift < DRIFT
    return exact and relation_shown(bowed) == "copy"


def is_shot_from_aside(flowed: Evidence) -> bool:
    """A free warp makes look-alikes agree in part, so ask for agreement all over."""
    agreement = flowed.agreement
    return (
        agreement.likeness > 0.66
        and min(agreement.core, agreement.extent) > 0.5
        and agreement.gap < 0.5
        and agreement.conflict < 0.16
        and agreement.peak < 0.98  # Only a shared logo or backdrop is the very same in two photographs.
        and not _shares_only_an_emblem(flowed)
    )


def confidence(evidence: Evidence) -> float:
    agreement = evidence.agreement
    return min(1.0, max(0.0, (agreement.likeness + agreement.peak) / 2 - agreement.conflict))


def shares_the_subject(evidence: Evidence) -> bool:
    """And not merely a watermark, caption, chart, frame or backdrop."""
    agreement = evidence.agreement
    if agreement.gap > (0.6 if agreement.extent < 0.3 else 0.85) or agreement.conflict > 0.25:
        return False
    if agreement.core < 0.12 or agreement.extent < 0.15:
        # A crop can have its subject to one side. What surrounds a blank middle is a frame.
        enough = agreement.extent > (0.25 if evidence.same_framing else 0.1)
        aside = enough and agreement.lopsidedness > 0.08 and agreement.gap < 0.2
        cropped_alike = not evidence.same_framing and agreement.retoned < 0.03
        return aside and (cropped_alike or evidence.ground.tone_likeness > 0.97)
    return not _has_another_object(evidence) and not _shares_only_an_emblem(evidence)


def _has_another_object(evidence: Evidence) -> bool:
    """Another viewpoint blurs the agreement everywhere. Another object spoils one place of an exact match."""
    agreement = evidence.agreement
    if agreement.peak < 0.93:
        return False
    small_object = agreement.spot > (0.22 if agreement.conflict > 0.07 or agreement.blot > 0.5 else 0.26)
    return (
        (agreement.conflict > 0.12 and (agreement.gap > 0.5 or agreement.core < 0.6))
        or (agreement.conflict > 0.07 and agreement.core < 0.25)
        or (small_object and agreement.peak > 0.97 and evidence.same_framing)
        or (agreement.blot > 0.8 and agreement.peak > 0.97)
    )


def _shares_only_an_emblem(evidence: Evidence) -> bool:
    """Differing margins could be a mount, but that changes the framing, or lettering, but that has gaps."""
    rows, columns = evidence.agreement.window
    a, b = (grey[::CELL, ::CELL] for grey in evidence.overlay.greys)
    inside = evidence.overlay.inside[::CELL, ::CELL] > 0
    margins = inside.copy()
    margins[rows, columns] = False
    if not evidence.same_framing or margins.sum() < 0.55 * inside.sum():
        return False
    emblem = inside & ~margins
    return not emblem.any() or bool(retouched(a, b, emblem, distinct=0)[margins].mean() > 0.4)


def _differs_only_by_edits(evidence: Evidence) -> bool:
    """Toning follows one curve, and lettering adds edges without taking any away."""
    agreement = evidence.agreement
    return (
        agreement.peak > (0.75 if agreement.is_clean else 0.85)
        and agreement.likeness > 0.55
        and (agreement.retoned < 0.4 or agreement.likeness > 0.9)
        and not (agreement.gap > 0.5 and agreement.conflict > 0.06 and agreement.spot > 0.2)
    )


def _is_one_exposure(evidence: Evidence) -> bool:
    fit = evidence.fit
    if fit is None:
        return False
    pixel = math.pow(evidence.overlay.inside.size / CLOSE_AREA, 0.25)  # Small pictures show less parallax.
    drift, bend = fit.drift / pixel, fit.bend / pixel
    if drift < DRIFT:
        return True
    flawless = evidence.agreement.likeness > 0.95 and evidence.agreement.peak > 0.98
    same_noise = evidence.ground.smoother > GRAIN and evidence.ground.grain_likeness > 0.3
    # A camera in the hand never returns to the very same place, so a fit without perspective may be noisier.
    return drift < min(0.7, (0.4 if flawless or same_noise else DRIFT) + 0.05 / (bend**2 + 1e-6))


def _is_another_sheet(evidence: Evidence) -> bool:
    """Pages with the same ruling, print or stamp."""
    if not evidence.is_page:
        return False
    ground, agreement = evidence.ground, evidence.agreement
    if ground.smoother > GRAIN and ground.grain_likeness > 0.27:
        return False
    alike = 0.14 if agreement.likeness > 0.97 else 0.2  # A faint watermark passes for some of the grain.
    own_grain = ground.smoother > max(GRAIN, ground.rougher / 1.4) and ground.grain_likeness < alike
    little_on_it = agreement.extent < 0.6 or evidence.support < 40  # Ruling has no distinct keypoints.
    own_marks = agreement.spot > 0.04 or (agreement.speck > 0.07 and evidence.same_framing)
    return own_grain or little_on_it or own_marks

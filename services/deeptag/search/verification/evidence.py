"""Everything that the pixels say about a pair, for each way of laying one on the other."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from deeptag.search.verification.agreement import Agreement, agreement_of
from deeptag.search.verification.alignment import Alignment, alignments
from deeptag.search.verification.fingerprint import Fingerprint
from deeptag.search.verification.geometry import Plane, area
from deeptag.search.verification.ground import Ground, ground_of, is_page
from deeptag.search.verification.overlay import Overlay, overlay_of
from deeptag.search.verification.tracking import Fit, closer_fit

GLANCE_AREA = 110 * 110
CLOSE_AREA = 200 * 200
FAR_AREA = 70 * 70
MIN_COVERAGE = 0.25
"""The least share of one of the pictures that the other must cover."""
SAME_FRAMING = 0.85
WELL_SUPPORTED = 20


@dataclass(frozen=True)
class Evidence:
    overlay: Overlay
    agreement: Agreement
    support: int
    """How many keypoints the alignment brings together."""
    same_framing: bool
    coverage: float
    """The larger of the shares of the two pictures that they have in common."""

    @cached_property
    def fit(self) -> Fit | None:
        return closer_fit(self.overlay)

    @cached_property
    def ground(self) -> Ground:
        return ground_of(self.overlay)

    @cached_property
    def is_page(self) -> bool:
        return is_page(self.overlay)

    def after(self, warp: Callable[[Overlay], Overlay | None]) -> "Evidence | None":
        overlay = warp(self.overlay)
        agreement = overlay and agreement_of(overlay)
        return replace(self, overlay=overlay, agreement=agreement) if overlay and agreement else None


def evidence_for(a: Fingerprint, b: Fingerprint) -> Iterator[Evidence]:
    """Lazily, and the most promising first."""
    for glance in glances(a, b):
        yield from closer_looks(a, b, glance)


def glances(a: Fingerprint, b: Fingerprint) -> Iterator[Evidence]:
    """Most unrelated pairs have no alignment, or fail here."""
    for rank, alignment in enumerate(alignments(a, b)):
        glance = _look(a.grey, b.grey, alignment, GLANCE_AREA)
        if not glance:
            continue
        promising = glance.agreement.likeness > 0.4 and glance.agreement.extent > 0.12
        if (rank == 0 and alignment.support >= WELL_SUPPORTED) or (promising and glance.coverage > 0.55):
            yield glance


def closer_looks(a: Fingerprint, b: Fingerprint, glance: Evidence) -> Iterator[Evidence]:
    refined = Alignment((glance.fit or glance.overlay).a_to_b, glance.support)
    close = _look(a.grey, b.grey, refined, CLOSE_AREA)
    if close:
        yield close
    if (not close or _is_soft(close)) and (far := _look(a.grey, b.grey, refined, FAR_AREA)) and _is_sure(far):
        yield far


def _is_soft(close: Evidence) -> bool:
    """Nothing differs, but there is little to go on up close: fog, blur or fading."""
    agreement = close.agreement
    return agreement.is_clean and agreement.extent < 0.55 and agreement.peak < 0.93 and not close.is_page


def _is_sure(far: Evidence) -> bool:
    """From afar look-alikes agree too, so ask for more."""
    agreement = far.agreement
    return agreement.likeness > 0.9 and min(agreement.core, agreement.extent) > 0.5 and not far.is_page


def _look(a: Plane, b: Plane, alignment: Alignment, max_area: int) -> Evidence | None:
    overlay = overlay_of(a, b, alignment.a_to_b, max_area)
    if not overlay:
        return None
    less, more = sorted((area(overlay.shared_in_a) / a.size, area(overlay.shared_in_b) / b.size))
    agreement = agreement_of(overlay) if more >= MIN_COVERAGE else None
    return Evidence(overlay, agreement, alignment.support, less > SAME_FRAMING, more) if agreement else None

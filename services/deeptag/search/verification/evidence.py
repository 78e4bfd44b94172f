"""Everything that the pixels say about a pair, for each way of laying one on the other."""

from collections.abc import Iterator
from dataclasses import dataclass

from deeptag.search.verification.agreement import Agreement, agreement_of
from deeptag.search.verification.alignment import Alignment, alignments
from deeptag.search.verification.edges import edge_map
from deeptag.search.verification.fingerprint import Fingerprint
from deeptag.search.verification.geometry import Plane, area
from deeptag.search.verification.overlay import Overlay, overlay_of
from deeptag.search.verification.tracking import Fit, closer_fit

MAX_ALIGNMENTS = 4
GLANCE_AREA = 110 * 110
CLOSE_AREA = 200 * 200
WORTH_A_CLOSE_LOOK = 0.4


@dataclass(frozen=True)
class Evidence:
    overlay: Overlay
    agreement: Agreement
    support: int
    """Keypoints that the alignment brings together."""
    fit: Fit | None
    coverage: float
    """The shared area as a share of the picture that it fills best."""
    glance: Agreement


def evidence_for(a: Fingerprint, b: Fingerprint) -> Iterator[Evidence]:
    """Lazily, and the most promising first."""
    for alignment in alignments(a, b)[:MAX_ALIGNMENTS]:
        if evidence := _examine(a.grey, b.grey, alignment):
            yield evidence


def _examine(a: Plane, b: Plane, alignment: Alignment) -> Evidence | None:
    glance = overlay_of(a, b, alignment.a_to_b, GLANCE_AREA)
    rough = glance and agreement_of(edge_map(glance))
    if not glance or not rough or rough.likeness < WORTH_A_CLOSE_LOOK:
        return None
    overlay = overlay_of(a, b, (closer_fit(glance) or alignment).a_to_b, CLOSE_AREA)
    agreement = overlay and agreement_of(edge_map(overlay))
    if not overlay or not agreement:
        return None
    coverage = max(area(overlay.shared_in_a) / a.size, area(overlay.shared_in_b) / b.size)
    return Evidence(overlay, agreement, alignment.support, closer_fit(overlay), coverage, rough)

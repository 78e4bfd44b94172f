"""The verdict on a pair of pictures, with what a registrar needs to check it."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from deeptag.search.verification import verdict
from deeptag.search.verification.edges import CELL
from deeptag.search.verification.evidence import Evidence, closer_looks, glances
from deeptag.search.verification.fingerprint import Fingerprint
from deeptag.search.verification.geometry import Points, area, inverse, mirroring_and_rotation, moved
from deeptag.search.verification.turns import rotation_back
from deeptag.search.verification.verdict import Relation
from deeptag.search.verification.warping import bowed, flowed

FractionalBox = tuple[float, float, float, float]
"""x, y, width and height, as fractions of the picture's width and height."""


@dataclass(frozen=True)
class Match:
    relation: Relation
    score: float
    """0 to 1; orders pairs by confidence."""
    mirrored: bool
    """Left and right are swapped."""
    rotation: float
    """Degrees clockwise, above -180 and up to 180, that turn a, after mirroring, into b."""
    scale: float
    """A length in b over the same length in a, in the pixels that were fingerprinted."""
    box_a: FractionalBox
    box_b: FractionalBox

    def swapped(self) -> "Match":
        """The same match, told from b to a."""
        rotation = rotation_back(self.rotation, self.mirrored)
        return replace(self, rotation=rotation, scale=1 / self.scale, box_a=self.box_b, box_b=self.box_a)


def compare(a: Fingerprint, b: Fingerprint) -> Match | None:
    """None unless the two are one photograph or show one thing."""
    if _order(a) > _order(b):  # Always work in one direction, so that the caller's order cannot matter.
        match = compare(b, a)
        return match and match.swapped()
    found = _relation_and_evidence(a, b)
    return found and _match(*found, a, b)


def _relation_and_evidence(a: Fingerprint, b: Fingerprint) -> tuple[Relation, Evidence] | None:
    for glance in glances(a, b):
        if verdict.is_obvious_copy(glance):
            return "copy", glance
        if verdict.is_obvious_shot(glance) and not bowed(glance.overlay):
            return "another_shot", glance
        shot = None
        for evidence in closer_looks(a, b, glance):
            found = _judged(evidence)
            if found and found[0] == "copy":
                return found
            shot = shot or found
        if shot:
            return shot
    return None


def _judged(evidence: Evidence) -> tuple[Relation, Evidence] | None:
    relation = verdict.relation_shown(evidence)
    if relation != "copy" and verdict.may_be_bent(evidence):
        if (bent := evidence.after(bowed)) and verdict.is_bowed_copy(bent):
            return "copy", bent
        if not relation and (bent := evidence.after(flowed)) and verdict.is_shot_from_aside(bent):
            return "another_shot", bent
    return (relation, evidence) if relation else None


def _order(fingerprint: Fingerprint) -> tuple[bytes, bytes]:
    return fingerprint.packed_keypoints, fingerprint.grey_jpeg


def _match(relation: Relation, evidence: Evidence, a: Fingerprint, b: Fingerprint) -> Match:
    in_a = _uncovered_part_of_a(evidence)
    in_b = moved(in_a, evidence.overlay.a_to_b)
    mirrored, rotation = mirroring_and_rotation(evidence.overlay.a_to_b, in_a.mean(axis=0))
    scale = math.sqrt(_pixels_in(in_b, b) / _pixels_in(in_a, a))
    return Match(
        relation, verdict.confidence(evidence), mirrored, rotation, scale, _box(in_a, a), _box(in_b, b)
    )


def _uncovered_part_of_a(evidence: Evidence) -> Points:
    """The overlap, less what a caption bar or a mount hides."""
    overlay, (rows, columns) = evidence.overlay, evidence.agreement.window
    (left, right), (top, bottom) = _sides(columns), _sides(rows)
    window = np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float32)
    _, polygon = cv2.intersectConvexConvex(moved(overlay.shared_in_a, overlay.a_to_canvas), window)
    return moved(polygon.reshape(-1, 2), inverse(overlay.a_to_canvas))


def _sides(cells: slice) -> tuple[int, int]:
    """A cell's neighbours feel a margin's edge too, so the margin ends about a cell and a half sooner."""
    return cells.start * CELL - 3 * CELL // 2, cells.stop * CELL + 3 * CELL // 2


def _pixels_in(polygon: Points, fingerprint: Fingerprint) -> float:
    return area(polygon) / fingerprint.grey.size * fingerprint.width * fingerprint.height


def _box(polygon: Points, fingerprint: Fingerprint) -> FractionalBox:
    fractions = np.clip((polygon + 0.5) / fingerprint.grey.shape[::-1], 0, 1)
    (left, top), (right, bottom) = fractions.min(axis=0).tolist(), fractions.max(axis=0).tolist()
    return left, top, right - left, bottom - top

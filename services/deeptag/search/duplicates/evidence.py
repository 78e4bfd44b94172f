"""From findings, which are in shares of a frame, to evidence in each image's own pixels."""

from deeptag.core.box import Box
from deeptag.core.duplicates import DuplicateImage, Evidence
from deeptag.core.images import Picture
from deeptag.search.duplicates.findings import Finding, Fractions
from deeptag.storage.images import StoredPicture

RELATION_ORDER = {"identical": 0, "copy": 1, "another_shot": 2}


def described(picture: StoredPicture, collection: str) -> DuplicateImage:
    return DuplicateImage(**vars(picture), id=picture.image_id, collection=collection)


def evidence(finding: Finding, a: Picture, b: Picture) -> Evidence:
    return Evidence(
        relation=finding.relation,
        score=round(finding.score, 4),
        mirrored=finding.mirrored,
        rotation=round(finding.rotation, 1) + 0.0,
        scale=round(finding.scale * (b.width or 1) / (a.width or 1), 4),
        box_a=_in_pixels(finding.box_a, a),
        box_b=_in_pixels(finding.box_b, b),
    )


def surest_first(found: Evidence) -> tuple[int, float]:
    return RELATION_ORDER[found.relation], -found.score


def _in_pixels(box: Fractions, picture: Picture) -> Box:
    assert picture.width and picture.height
    left, top = round(box[0] * picture.width), round(box[1] * picture.height)
    right, bottom = round((box[0] + box[2]) * picture.width), round((box[1] + box[3]) * picture.height)
    return Box(left, top, right - left, bottom - top)

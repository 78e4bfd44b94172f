from random import Random

import numpy as np
import pytest
from PIL import Image, ImageFilter, ImageOps

from benchmarks.duplicates import edits, props
from deeptag.search.verification.comparison import compare
from deeptag.search.verification.evidence import glances
from deeptag.search.verification.verdict import is_obvious_copy
from tests.search.verification import plain_edits
from tests.search.verification.pictures import abstract, fingerprint, photo


def relation(a, b):
    match = compare(fingerprint(a), fingerprint(b))
    return match and match.relation


@pytest.mark.parametrize("edit", edits.EDITS)
@pytest.mark.parametrize("name", ["china", "flower"])
def test_each_edit_makes_a_copy(name, edit):
    assert relation(photo(name), edit(photo(name), Random(1))) == "copy"


@pytest.mark.parametrize("seed", range(6))
def test_edits_together_make_a_copy(seed):
    rng, copy = Random(seed), photo()
    for edit in sorted(rng.sample(edits.EDITS, 4), key=edits.EDITS.index):
        copy = edit(copy, rng)
    assert relation(photo(), copy) == "copy"


def test_solid_lettering_across_the_middle_is_still_a_copy():
    copy = photo().copy()
    props.write(copy, (320, 213), "ARCHIVE", 500, "white")
    assert relation(photo(), copy) == "copy"


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 25, 90, -90, 180])
def test_the_match_tells_how_a_became_b_in_either_order(mirrored, degrees):
    turned = (ImageOps.mirror(photo()) if mirrored else photo()).rotate(
        -degrees, Image.Resampling.BICUBIC, True
    )
    a, b = fingerprint(photo()), fingerprint(turned.reduce(2))
    there, back = compare(a, b), compare(b, a)

    assert (there.mirrored, back.mirrored) == (mirrored, mirrored)
    for match, expected in (there, degrees), (back, degrees if mirrored else -degrees):
        assert abs((match.rotation - expected + 180) % 360 - 180) < 0.5
    assert (there.scale, back.scale) == pytest.approx((0.5, 2), rel=0.02)
    assert (there.relation, there.score, there.box_a) == (back.relation, back.score, back.box_b)


def test_the_boxes_show_where_a_quarter_crop_came_from():
    match = compare(fingerprint(abstract(1)), fingerprint(abstract(1).crop((280, 110, 560, 330))))
    assert match.box_a == pytest.approx((0.5, 0.25, 0.5, 0.5), abs=0.02)
    assert match.box_b == pytest.approx((0, 0, 1, 1), abs=0.02)


def test_the_boxes_leave_out_the_mount_of_a_crop():
    card = ImageOps.expand(abstract(1).crop((112, 88, 448, 352)), (42, 33), (225, 215, 190))
    match = compare(fingerprint(abstract(1)), fingerprint(card))
    assert match.box_a == pytest.approx((0.2, 0.2, 0.6, 0.6), abs=0.04)
    assert match.box_b == pytest.approx((0.1, 0.1, 0.8, 0.8), abs=0.04)


def test_a_picture_without_fine_detail_is_matched():
    fog = photo().filter(ImageFilter.GaussianBlur(14))
    assert compare(fingerprint(fog), fingerprint(fog.reduce(2), quality=60)).relation == "copy"


def test_a_tiny_picture_is_matched():
    tiny = photo().resize((64, 64))
    assert compare(fingerprint(tiny), fingerprint(tiny.resize((48, 48)), quality=50)).relation == "copy"


def test_a_printed_page_is_matched():
    page = Image.new("RGB", (450, 600), "white")
    for y in range(60, 560, 22):
        props.write(page, (225, y), f"{Random(y).getrandbits(160):x}", 360, "black")
    assert relation(page, edits.resized(page, Random(0))) == "copy"


@pytest.mark.parametrize(("parallax", "expected"), [(0, "copy"), (2.5, "another_shot")])
def test_parallax_turns_a_skewed_copy_into_another_shot(parallax, expected):
    scene = np.asarray(abstract(2))
    rows, columns = np.indices(scene.shape[:2])
    shifts = np.rint(parallax * props.noise((560, 440), 60, Random(0))).astype(int)
    from_aside = Image.fromarray(scene[rows, np.clip(columns + shifts, 0, 559)])
    assert relation(abstract(2), edits.skewed(from_aside, Random(0))) == expected


@pytest.mark.parametrize("seed", range(8))
def test_plain_pillow_edits_together_make_a_copy(seed):
    rng, copy = Random(seed), photo()
    for edit in plain_edits.some_edits(rng):
        copy = edit(copy, rng)
    assert relation(photo(), copy) == "copy"


def test_a_skew_that_bends_straight_lines_is_a_copy():
    corners = 50, 30, 0, 427, 640, 390, 570, 0
    skewed = photo().transform(photo().size, Image.Transform.QUAD, corners, Image.Resampling.BICUBIC)
    assert relation(photo(), skewed) == "copy"


def test_a_view_from_well_aside_is_another_shot():
    scene = np.asarray(abstract(2))
    rows, columns = np.indices(scene.shape[:2])
    shifts = np.rint(12 * props.noise((560, 440), 150, Random(0))).astype(int)
    from_aside = Image.fromarray(scene[rows, np.clip(columns + shifts, 0, 559)])
    assert relation(abstract(2), from_aside) == "another_shot"


def test_a_slight_crop_is_settled_at_a_glance():
    a, b = fingerprint(photo()), fingerprint(photo().crop((20, 10, 630, 420)))
    assert is_obvious_copy(next(glances(a, b)))

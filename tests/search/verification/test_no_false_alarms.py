from itertools import combinations, product
from random import Random

import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from benchmarks.duplicates import props, traps
from deeptag.search.verification.comparison import compare
from tests.search.verification import plain_edits
from tests.search.verification.pictures import abstract, fingerprint, photo

TRAPS = traps.WITH_SUBJECT | traps.WITHOUT_SUBJECT


def matches_among(images):
    return [match for a, b in combinations(map(fingerprint, images), 2) if (match := compare(a, b))]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("trap", TRAPS)
def test_a_shared_surrounding_is_no_match(trap, seed):
    assert (
        matches_among(traps.family(TRAPS[trap], [photo(), photo("flower"), abstract(1)], Random(seed))) == []
    )


@pytest.mark.parametrize("place", [(260, 150), (420, 170)])
def test_small_objects_before_a_busy_scene_are_no_match(place):
    scenes = [abstract(1).copy(), abstract(1).copy()]
    for seed, scene in enumerate(scenes, 2):
        scene.paste(abstract(seed).resize((100, 130)), place)
    assert matches_among(scenes) == []


def test_blank_sheets_in_one_frame_are_no_match():
    sheets = [props.surface((400, 300), (235, 230, 220), 0.5, Random(seed)) for seed in range(2)]
    assert matches_among(props.framed(props.mounted(sheet, Random(0)), Random(0)) for sheet in sheets) == []


def test_a_shared_emblem_in_the_middle_is_no_match():
    pictures = [ImageOps.fit(image, (560, 440)) for image in (photo("flower"), abstract(1))]
    for picture in pictures:
        picture.paste(photo().resize((190, 150)), (185, 145))
    assert matches_among(pictures) == []


def test_flat_pictures_are_no_match():
    assert (
        matches_among(Image.new("RGB", (300, 200), tone) for tone in ("white", "white", "grey", "black"))
        == []
    )


def test_different_tiny_pictures_are_no_match():
    assert matches_among(abstract(seed).resize((64, 64)) for seed in range(8)) == []


def test_plain_objects_on_one_textured_backdrop_are_no_match():
    scenes = [abstract(1).copy(), abstract(1).copy()]
    for scene, tone in zip(scenes, ("black", "beige"), strict=True):
        ImageDraw.Draw(scene).ellipse((220, 160, 340, 280), tone)
    assert matches_among(scenes) == []


def test_a_chart_that_matches_its_own_mirror_image_is_no_match():
    sheets = [Image.new("RGB", (640, 480)) for _ in range(3)]
    for seed, sheet in enumerate(sheets):
        sheet.paste(abstract(seed).resize((320, 320)), (60, 50))
        rng = Random(4)
        for row, column in product(range(6), range(4)):
            left, top = 420 + 50 * column, 40 + 50 * row
            sheet.paste(props.colour(rng), (left, top, left + 42, top + 42))
    assert matches_among(sheets) == []


@pytest.mark.parametrize("seed", range(4))
def test_one_large_watermark_on_soft_pictures_is_no_match(seed):
    soft = (ImageOps.fit(image, (640, 480)) for image in (photo(), photo("flower"), abstract(1)))
    marked = (
        plain_edits.overprinted(image.filter(ImageFilter.GaussianBlur(12)), Random(seed)) for image in soft
    )
    assert matches_among(marked) == []

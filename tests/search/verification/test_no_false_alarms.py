from itertools import combinations
from random import Random

import pytest
from PIL import Image, ImageOps

from benchmarks.duplicates import props, traps
from deeptag.search.verification.comparison import compare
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

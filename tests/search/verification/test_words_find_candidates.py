from random import Random

from PIL import Image, ImageOps

from benchmarks.duplicates import edits, props
from deeptag.search.verification.words import COMMONEST, WordIndex, words_of
from tests.search.verification.pictures import abstract, fingerprint


def words(image):
    return words_of(fingerprint(image))


def test_turned_mirrored_cropped_and_mounted_copies_find_their_original():
    index = WordIndex([words(abstract(seed)) for seed in range(8)])
    copies = (
        abstract(0).rotate(90, expand=True),
        ImageOps.mirror(abstract(1)),
        edits.cropped(abstract(2), Random(0), 0.25),
        props.mounted(abstract(3), Random(0)),
    )
    assert [index.nearest(words(copy), 1) for copy in copies] == [[0], [1], [2], [3]]


def test_words_that_a_crowd_shares_are_skipped():
    crowd = words(abstract(0))
    assert WordIndex([crowd] * COMMONEST).nearest(crowd, 3) == [0, 1, 2]
    assert WordIndex([crowd] * (COMMONEST + 1)).nearest(crowd, 3) == []


def test_a_blank_picture_or_an_empty_index_has_no_neighbours():
    blank, busy = words(Image.new("RGB", (200, 200))), words(abstract(0))
    assert WordIndex([blank, busy]).nearest(blank, 3) == []
    assert WordIndex([blank, busy]).nearest(busy, 3) == [1]
    assert WordIndex([]).nearest(busy, 3) == []

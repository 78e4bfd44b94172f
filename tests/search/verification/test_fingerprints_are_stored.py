import numpy as np
import pytest

from deeptag.search.verification.comparison import compare
from deeptag.search.verification.fingerprint import KEYPOINTS, Fingerprint, fingerprint_of
from deeptag.search.verification.reranking import match_strength
from deeptag.search.verification.words import words_of
from tests.search.verification.pictures import fingerprint, photo


def test_a_loaded_fingerprint_gives_the_same_match():
    a, b = fingerprint(photo()), fingerprint(photo().rotate(10))
    match = compare(a, b)
    assert match is not None
    assert compare(*(Fingerprint.from_bytes(each.to_bytes()) for each in (a, b))) == match


def test_the_same_pixels_give_the_same_bytes():
    assert fingerprint(photo()).to_bytes() == fingerprint(photo()).to_bytes()


def test_damaged_or_outdated_bytes_are_refused():
    data = fingerprint(photo()).to_bytes()
    with pytest.raises(ValueError, match="cut short"):
        Fingerprint.from_bytes(data[:-100])
    with pytest.raises(ValueError, match="version 999"):
        Fingerprint.from_bytes((999).to_bytes(2, "little") + data[2:])


def test_a_regular_pattern_has_no_more_keypoints_than_a_photo():
    rows, columns = np.indices((200, 320))
    dots = 255 * ((rows % 8 < 3) & (columns % 8 < 3))
    assert len(fingerprint_of(np.dstack([dots.astype(np.uint8)] * 3)).keypoints) == KEYPOINTS


@pytest.mark.parametrize("shape", [(1, 1), (1, 1792), (1792, 1), (2, 3), (7, 900), (16, 16), (448, 1792)])
def test_any_shape_can_be_stored_and_compared(shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    loaded, other = Fingerprint.from_bytes(fingerprint_of(noise).to_bytes()), fingerprint(photo())

    assert (loaded.height, loaded.width) == shape
    assert len(words_of(loaded)) <= 4 * KEYPOINTS
    assert (compare(loaded, other), match_strength(loaded, other)) == (None, 0)
    assert (compare(loaded, loaded) is not None) == (min(shape) > 16)

from functools import cache
from random import Random

import pytest

from benchmarks.duplicates import props, visitors
from deeptag.search.verification.reranking import match_strength, words_to_look_up
from deeptag.search.verification.words import WordIndex, words_of
from tests.search.verification.pictures import abstract, fingerprint, photo


def in_the_house_frame(painting):
    return props.framed(painting.resize((560, 440)), Random(0), 0.12)


@cache
def catalogue():
    return [fingerprint(in_the_house_frame(image)) for image in (photo(), abstract(1), abstract(2))]


def verified_entries(query):
    return [number for number, entry in enumerate(catalogue()) if match_strength(query, entry) > 0]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("view", [visitors.on_a_wall, visitors.detail])
def test_only_the_right_entry_is_verified(view, seed):
    rng = Random(seed)
    query = fingerprint(visitors.through_a_phone(view(in_the_house_frame(abstract(1)), rng), rng))
    assert verified_entries(query) == [1]


def test_a_small_painting_on_a_large_wall_is_looked_up_and_verified():
    wall = props.surface((900, 675), (205, 200, 190), 1.5, Random(0))
    wall.paste(abstract(2).reduce(3), (500, 200))
    query, entries = fingerprint(wall), [fingerprint(abstract(seed)) for seed in range(3)]
    assert WordIndex([words_of(entry) for entry in entries]).nearest(words_to_look_up(query), 1) == [2]
    assert [match_strength(query, entry) > 0 for entry in entries] == [False, False, True]


def test_a_painting_that_is_not_in_the_catalogue_verifies_nothing():
    assert verified_entries(fingerprint(in_the_house_frame(abstract(3)))) == []

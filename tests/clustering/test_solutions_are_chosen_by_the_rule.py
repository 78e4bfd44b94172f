import pytest
from scipy.stats import norm

from deeptag.clustering.review import statistics
from deeptag.core.reviews import Pass


def solution(*majorities):
    """Each cluster's sample of 20 has this many with one label, and a different one for each of the others."""
    samples = {number: range(20 * number, 20 * number + 20) for number in range(len(majorities))}
    labels = {
        image: "same" if place < majority else str(image)
        for sample, majority in zip(samples.values(), majorities, strict=True)
        for place, image in enumerate(sample)
    }
    return statistics.consistency(samples, {"coder": labels})


def test_a_higher_mean_does_not_excuse_a_cluster_below_one_half():
    assert statistics.chosen({1: solution(20, 20, 20, 9), 2: solution(10, 16), 3: solution(12, 12)}) == 2


def test_p_values_are_those_of_a_z_test_with_holms_correction():
    def plain(a, b):
        variance = sum((x + 1) / 22 * (1 - (x + 1) / 22) / 22 for x in (a, b))
        return 2 * norm.sf((a - b) / 20 / variance**0.5)

    found = statistics.differences({1: solution(8), 2: solution(19), 3: solution(15)})
    assert {(pair.a, pair.b): pair.p_value for pair in found} == pytest.approx(
        {(2, 1): 3 * plain(19, 8), (3, 1): 2 * plain(15, 8), (2, 3): plain(19, 15)}
    )


def test_kappa_is_not_defined_when_nobody_rejects_anything():
    a, b = Pass(reviewer="A", round=1), Pass(reviewer="B", round=1)
    found = statistics.agreement(a, b, {(True, True): 30})
    assert (found.agreement, found.kappa) == (1, None)

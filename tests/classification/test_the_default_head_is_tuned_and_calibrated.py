import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from deeptag.classification import heads, linear
from deeptag.classification.arrays import Targets
from deeptag.classification.heads import Head
from deeptag.classification.splitting import Part
from tests.classes import around
from tests.photos import random_vectors


@pytest.fixture
def fit(tmp_path):
    def fitted(vectors, classes, learnt):
        np.save(tmp_path / "vectors.npy", vectors)
        targets = Targets(np.eye(3, dtype=bool)[classes[:learnt]], np.arange(learnt), False)
        part = Part("test", np.arange(learnt), np.arange(learnt, len(vectors)))
        with threadpool_limits(1):
            return linear.fit(tmp_path / "vectors.npy", targets, part, 0)

    return fitted


@pytest.mark.parametrize("references", [2000, 200])
def test_stated_probabilities_match_how_often_it_is_right(fit, monkeypatch, references):
    monkeypatch.setattr(heads, "REFERENCES", references)
    classes = np.arange(2400) % 3
    tested = fit(around(classes, noise=9), classes, 400).tested
    accuracy = (tested.argmax(axis=1) == classes[400:]).mean()
    assert 0.6 < accuracy < 0.95
    assert tested.max(axis=1).mean() == pytest.approx(accuracy, abs=0.1)


def test_labels_that_mean_nothing_give_no_confidence(fit):
    tested = fit(random_vectors(400), np.arange(400) % 3, 300).tested
    assert tested.max(axis=1).mean() < 0.42


def test_a_stored_head_answers_alike_and_knows_strangers(fit):
    classes = np.arange(260) % 3
    made = fit(vectors := around(classes), classes, 60)
    head = Head.from_bytes(made.head.to_bytes())
    assert head.probabilities(vectors[60:]) == pytest.approx(made.tested, abs=1e-5)
    assert head.familiar(vectors[60:]).mean() > 0.95
    assert not head.familiar(random_vectors(50, seed=7)).any()


def test_identical_vectors_do_not_break_the_fit(fit):
    tested = fit(np.ones((12, 8), np.float32), np.arange(12) % 3, 9).tested
    assert tested == pytest.approx(np.full((3, 3), 1 / 3), abs=0.01)

import numpy as np
import pytest
from sklearn import metrics

from deeptag.classification.arrays import Targets, probabilities_of
from deeptag.classification.scoring import scores

LABELS = list("abcd")


def guesses(given, seed=0):
    truth = np.eye(len(LABELS), dtype=bool)[given]
    return truth, probabilities_of(1.5 * truth + np.random.default_rng(seed).normal(size=truth.shape), False)


def test_single_label_measures():
    given = np.random.default_rng(1).choice(4, 300, p=[0.6, 0.2, 0.15, 0.05])
    truth, probabilities = guesses(given)
    predicted = probabilities.argmax(axis=1)
    found = scores(probabilities, Targets(truth, np.arange(300), False), LABELS, 0)

    assert found.confusion == metrics.confusion_matrix(given, predicted).tolist()
    assert found.accuracy == found.recall_at_1 == pytest.approx(metrics.accuracy_score(given, predicted))
    assert [found.recall_at_2, found.recall_at_3] == pytest.approx(
        [metrics.top_k_accuracy_score(given, probabilities, k=k) for k in (2, 3)]
    )
    assert found.log_loss == pytest.approx(metrics.log_loss(given, probabilities), rel=1e-4)
    for average, measures in (("macro", found.macro), ("micro", found.micro)):
        expected = metrics.precision_recall_fscore_support(given, predicted, average=average)[:3]
        assert (measures.precision, measures.recall, measures.f1) == pytest.approx(expected)
    for place, one in enumerate(found.classes):
        is_it, said_so = given == place, predicted == place
        assert one.specificity == pytest.approx(metrics.recall_score(~is_it, ~said_so))
        assert one.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(is_it, said_so))
    spread = 1.96 * np.sqrt(found.accuracy * (1 - found.accuracy) / 300)
    assert found.intervals["accuracy"] == pytest.approx(
        (found.accuracy - spread, found.accuracy + spread), abs=0.01
    )


def test_multi_label_measures():
    rng = np.random.default_rng(2)
    truth = rng.random((200, 4)) < 0.4
    probabilities = probabilities_of(3 * truth - 1.5 + rng.normal(size=truth.shape), True)
    found = scores(probabilities, Targets(truth, np.arange(200), True), LABELS, 0)
    assert found.accuracy == pytest.approx(metrics.accuracy_score(truth, probabilities >= 0.5))
    for average, measures in (("macro", found.macro), ("micro", found.micro)):
        assert measures.f1 == pytest.approx(metrics.f1_score(truth, probabilities >= 0.5, average=average))
    assert found.confusion is None


def test_more_shots_of_the_same_objects_do_not_narrow_an_interval():
    truth, probabilities = guesses(np.arange(40) % 4)
    shots = np.repeat(np.arange(40), 10)
    once = scores(probabilities, Targets(truth, np.arange(40), False), LABELS, 0)
    often = scores(probabilities[shots], Targets(truth[shots], shots, False), LABELS, 0)
    assert often.intervals["accuracy"] == pytest.approx(once.intervals["accuracy"])


def test_a_faultless_result_on_few_examples_is_not_certain():
    truth = np.eye(4, dtype=bool)[np.arange(12) % 4]
    found = scores(truth.astype(np.float32), Targets(truth, np.arange(12), False), LABELS, 0)
    assert found.accuracy == 1
    assert found.intervals["accuracy"] == pytest.approx((0.757, 1), abs=0.001)


def test_a_rare_class_without_a_fault_leaves_the_macro_scores_uncertain():
    truth = np.eye(4, dtype=bool)[np.repeat(np.arange(4), [300, 300, 300, 3])]
    found = scores(truth.astype(np.float32), Targets(truth, np.arange(903), False), LABELS, 0)
    assert found.macro.intervals["recall"][0] < 0.93 < 0.99 < found.intervals["accuracy"][0]

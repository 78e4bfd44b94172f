import numpy as np
import pytest

from deeptag.classification.arrays import Targets
from deeptag.classification.splitting import parts_of
from deeptag.core.classification_requests import DataSplit
from deeptag.core.errors import InvalidInput

LABELS = ["bell", "lotus", "prang"]


def parts(classes, groups=None, given=(), **split):
    groups = np.arange(len(classes)) if groups is None else np.asarray(groups)
    return parts_of(DataSplit(**split), Targets(np.eye(3, dtype=bool)[classes], groups, False), LABELS, given)


@pytest.mark.parametrize("seed", range(5))
def test_each_example_is_tested_once_and_never_beside_its_group(seed):
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(90), rng.integers(1, 8, 90))
    classes = np.minimum(groups % 6, 2)
    made = parts(classes, groups, seed=seed)
    assert sorted(np.concatenate([part.test for part in made])) == list(range(len(groups)))
    for part in made:
        assert set(groups[part.test]).isdisjoint(groups[part.training])
        assert np.bincount(classes[part.test]) / np.bincount(classes) == pytest.approx([0.2] * 3, abs=0.05)


def test_a_holdout_takes_its_share_of_each_class_and_follows_the_seed():
    classes = np.repeat([0, 1, 2], [500, 100, 20])
    (first,), (again,), (other,) = (parts(classes, holdout=0.2, seed=seed) for seed in (1, 1, 2))
    assert np.bincount(classes[first.test]) == pytest.approx([100, 20, 4], abs=1)
    assert first.test.tolist() == again.test.tolist() != other.test.tolist()


def test_a_small_class_lowers_the_number_of_folds_unless_it_was_chosen():
    classes = np.repeat([0, 1, 2], [20, 20, 3])
    assert len(parts(classes)) == 3
    with pytest.raises(InvalidInput, match=r"'prang' has 3 examples\. Each class needs 5"):
        parts(classes, folds=5)
    with pytest.raises(InvalidInput, match="'lotus' has 20 examples in 1 group"):
        parts(classes, np.where(classes == 1, 99, np.arange(43)))


def test_given_folds_are_followed():
    classes = np.arange(12) % 3
    (only,) = parts(classes, given=["Train"] * 6 + ["val"] * 3 + ["TEST "] * 3, fold_field="split")
    assert only.test.tolist() == [9, 10, 11]
    numbered = parts(classes, given=["10"] * 6 + ["9"] * 6, fold_field="split")
    assert [part.name for part in numbered] == ["fold 9", "fold 10"]
    with pytest.raises(InvalidInput, match="every example of 'prang' is in the part 'test'"):
        parts(classes, given=np.where(classes == 2, "test", "train"), fold_field="split")

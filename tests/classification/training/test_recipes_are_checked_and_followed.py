import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from deeptag.classification.training.augmentation import fixed_view, random_view, view_count
from deeptag.classification.training.holdout import split
from deeptag.classification.training.hyperparameters import learning_rate
from deeptag.classification.training.interface import Example
from deeptag.core.errors import InvalidInput
from deeptag.core.recipe_settings import EpochScores
from deeptag.core.recipes import DEEPCLUSTER, RECIPES, recipe_named
from tests.photos import photo


def test_overrides_may_be_text():
    recipe = recipe_named(
        "resnet50v2-dense", {"dense": "32", "dropout": 0.1, "batch-size": "8", "flips": "no"}
    )

    assert (recipe.dense, recipe.dropout, recipe.batch_size, recipe.flips) == ((32,), (0.1,), 8, False)


@pytest.mark.parametrize(
    ("name", "overrides", "cause"),
    [
        ("resnet19", {}, "Choose from: resnet50v2-dense"),
        ("resnet18", {"epoch": 3}, "no setting 'epoch'"),
        ("resnet18", {"size": 100_000}, "size: Input should be less"),
        ("resnet18", {"learning_rate": "nan"}, "learning_rate"),
        ("resnet18", {"dense": "64"}, "one rate for each"),
        ("resnet18", {"trials": 3, "validation": 0}, "validation cannot be 0"),
        ("inception-v3", {"size": 64}, "at least 75"),
        ("vit-tiny", {"size": 100}, "multiple of 16"),
        ("resnet-scratch", {"layers": "head"}, "no pretrained weights"),
    ],
)
def test_a_recipe_that_cannot_work_is_refused(name, overrides, cause):
    with pytest.raises(InvalidInput, match=cause):
        recipe_named(name, overrides)


def test_without_pytorch_the_interface_loads_and_names_the_extra():
    script = (
        "import sys; sys.modules['torch'] = None\n"
        "from deeptag.classification.training.interface import advance\n"
        "advance(None, None)"
    )
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    assert ran.stderr.strip().endswith("torch is not installed. Run: pip install 'deeptag[train]'")


def test_nothing_is_mirrored_unless_the_recipe_says_so():
    assert [name for name, recipe in RECIPES.items() if recipe.flips] == ["resnet50v2-dense"]
    assert not DEEPCLUSTER.flips
    brighter_to_the_right = Image.linear_gradient("L").rotate(90).convert("RGB")

    def mirrored(flips):
        view = random_view(recipe_named("resnet18", {"flips": flips, "size": 32}))
        views = [np.asarray(view(brighter_to_the_right)) for _ in range(40)]
        return {bool(each[:, 0].mean() > each[:, -1].mean()) for each in views}

    assert mirrored(False) == {False}
    assert mirrored(True) == {False, True}


def test_five_augmentations_give_six_views_and_the_last_two_are_mirrored():
    recipe, frame = RECIPES["resnet50v2-dense"], np.asarray(photo().resize((224, 224)))
    views = [fixed_view(recipe, frame, view) for view in range(view_count(recipe))]

    assert len({view.tobytes() for view in views}) == 6
    assert np.array_equal(views[4:], [views[0][:, ::-1], views[1][:, ::-1]])
    assert view_count(recipe.overridden({"flips": False})) == 4


@pytest.mark.parametrize(
    ("overrides", "epochs_done", "expected"),
    [
        ({"schedule": "constant", "warmup_epochs": 2}, 0.5, 0.25),
        ({"schedule": "cosine"}, 5, 0.5),
        ({"schedule": "step", "decay_epochs": 2}, 4.5, 0.01),
        ({"schedule": "step", "decay_epochs": 2, "final_learning_rate": 0.05}, 4.5, 0.05),
        ({"schedule": "plateau", "decay_epochs": 2}, 5, 0.1),
    ],
)
def test_schedules_give_their_rates(overrides, epochs_done, expected):
    curve = [
        EpochScores(
            trial=1, epoch=1, learning_rate=1, loss=0, accuracy=0, validation_loss=loss, validation_accuracy=0
        )
        for loss in (3, 2, 2.5, 2.1, 1)
    ]
    recipe = recipe_named("resnet18", {"learning_rate": 1} | overrides)

    assert learning_rate(recipe, epochs_done, 10, curve) == pytest.approx(expected)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.frozensets(st.integers(0, 3), max_size=2), st.none() | st.integers(0, 9))))
def test_validation_takes_whole_groups_and_leaves_every_class_to_train_on(rows):
    examples = [Example(Path(), tuple(labels), group) for labels, group in rows]
    training, validation = ([examples[row] for row in part] for part in split(examples, 0.2, seed=0))

    assert len(training) + len(validation) == len(examples)
    assert {each.group for each in training} & {each.group for each in validation} <= {None}
    assert {label for each in training for label in each.labels} == {
        label for labels, _ in rows for label in labels
    }


def test_each_class_gives_its_share_or_else_its_smallest_group():
    examples = [Example(Path(), (0,)) for _ in range(100)]
    examples += [Example(Path(), (1,), group) for group, size in enumerate((9, 6, 8)) for _ in range(size)]
    _, validation = split(examples, 0.2, seed=0)

    assert [examples[row].group for row in validation] == [None] * 20 + [1] * 6

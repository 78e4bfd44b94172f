import shutil
from dataclasses import replace

import numpy as np
import pytest

from deeptag.classification.training.interface import CHECKPOINT, Example, Task, advance, predict
from deeptag.core.errors import Conflict, InvalidInput, UnreadableImage
from deeptag.core.recipes import DEEPCLUSTER
from tests.classification.training.fits import fit, small_task

CLUSTERING = {"size": 32, "rotation_epochs": 1, "epochs": 2, "batch_size": 12, "learning_rate": 0.01}


def best(curves):
    return max(curves, key=lambda scores: (scores.validation_accuracy, -scores.validation_loss))


@pytest.mark.parametrize("kind", ["search", "deepcluster"])
def test_a_fit_moved_after_every_batch_ends_like_an_unbroken_one(examples, tmp_path, kind):
    task = {
        "search": small_task(
            examples, augmentation="crop+randaugment", optimiser="adamw", trials=2, batch_size=12
        ),
        "deepcluster": Task(DEEPCLUSTER.overridden(CLUSTERING), examples),
    }[kind]
    unbroken = fit(task, tmp_path / "unbroken")

    steps, folder = [], tmp_path / "0"
    while not (progress := advance(task, folder, seconds=0)).finished:
        steps.append(progress.fraction)
        moved = tmp_path / str(len(steps))
        moved.mkdir()
        shutil.move(folder / CHECKPOINT, moved)
        folder = moved

    assert len(steps) == 2 * len(unbroken.curves) - 1
    assert steps == sorted(set(steps))
    assert progress == unbroken
    assert np.array_equal(predict(task, folder, examples), predict(task, tmp_path / "unbroken", examples))


def test_a_picture_can_have_several_labels_or_none(examples, tmp_path):
    labelled = [replace(each, labels=(0, 1) if each.labels == (0,) else ()) for each in examples]
    task = replace(small_task(labelled[::2], "resnet18-last", epochs=10, validation=0), multi_label=True)
    fit(task, tmp_path)

    present = predict(task, tmp_path, labelled[1::2]) > 0
    assert present.tolist() == [[True, True]] * 6 + [[False, False]] * 6


def test_training_stops_early_and_keeps_the_best_epoch(examples, tmp_path):
    unlearnable = [replace(each, labels=(row % 2,), group=None) for row, each in enumerate(examples)]
    settings = {"epochs": 100, "patience": 3, "validation": 0.34, "schedule": "constant"}
    task = small_task(unlearnable, "resnet18-last", **settings)
    progress = fit(task, tmp_path / "stopped")
    shorter = small_task(unlearnable, "resnet18-last", **settings | {"epochs": progress.kept.epoch})
    fit(shorter, tmp_path / "shorter")

    lowest_loss = min(progress.curves, key=lambda scores: scores.validation_loss)
    assert progress.kept == best(progress.curves)
    assert len(progress.curves) == max(progress.kept.epoch, lowest_loss.epoch) + 3
    assert np.array_equal(*(predict(task, tmp_path / name, examples) for name in ("stopped", "shorter")))


def test_a_search_keeps_its_best_trial(examples, tmp_path):
    progress = fit(small_task(examples, "resnet18-last", learning_rate=1e-5, trials=4), tmp_path)

    assert len({recipe.learning_rate for recipe in progress.trials}) == 4
    assert progress.kept == best(progress.curves)


@pytest.mark.parametrize("setting", [{"weight_average": 0}, {"flips": True}, {"class_weights": True}])
def test_each_setting_changes_what_is_learnt(examples, tmp_path, setting):
    tasks = [small_task(examples[6:], epochs=1, **changes) for changes in ({}, setting)]
    logits = []
    for task in tasks:
        fit(task, tmp_path)  # The second finds the first one's checkpoint, and must not take it for its own.
        logits.append(predict(task, tmp_path, examples[:2]))

    assert not np.allclose(*logits)


def test_deepcluster_separates_two_subjects_without_labels(examples, tmp_path):
    settings = {
        "rotation_task": "angle",
        "rotation_epochs": 5,
        "epochs": 40,
        "batch_size": 6,
        "converged_at": 0.7,
    }
    recipe = DEEPCLUSTER.overridden(CLUSTERING | settings)
    task = Task(recipe, [Example(each.path) for each in examples])
    progress = fit(task, tmp_path)

    assert 6 < len(progress.curves) < 45
    assert progress.curves[-1].cluster_agreement >= 0.7
    clusters = predict(task, tmp_path, examples).argmax(1)
    assert not set(clusters[:12]) & set(clusters[12:])


def test_divergence_is_reported_instead_of_a_useless_model(examples, tmp_path):
    with pytest.raises(InvalidInput, match="Lower the learning_rate"):
        fit(small_task(examples, learning_rate=10, weight_decay=1, epochs=60, validation=0), tmp_path)


def test_bad_files_are_named(examples, tmp_path):
    (broken := tmp_path / "broken.jpg").write_bytes(b"no picture")
    with pytest.raises(UnreadableImage, match=r"broken\.jpg"):
        fit(small_task([*examples, Example(broken, (0,))]), tmp_path)
    with pytest.raises(Conflict, match="not finished"):
        predict(small_task(examples), tmp_path, examples)

    (tmp_path / CHECKPOINT).write_bytes(b"cut short")
    with pytest.raises(Conflict, match=rf"{CHECKPOINT} is damaged"):
        advance(small_task(examples), tmp_path)

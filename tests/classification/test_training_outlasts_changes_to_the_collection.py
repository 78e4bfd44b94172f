"""The gateway runs in this process, so that a change can fall at a chosen moment of a job."""

import pytest

from deeptag.classification.learners import LinearLearner
from deeptag.classification.materials import Materials
from deeptag.classification.networks import Course
from deeptag.classification.sweeping import Sweeps
from deeptag.client import Client, ComparisonRequest, ComparisonResult, ImportResult
from deeptag.core.settings import load_settings
from deeptag.data_directory import DataDirectory
from deeptag.hosting import hosted
from tests.classes import trained
from tests.photos import save_photo


@pytest.fixture
def client(tmp_path):
    for subject in ("china", "flower"):
        for number in range(5):
            save_photo(tmp_path / "photos" / subject / f"{number}.jpg", subject, 20 * number)
    settings = load_settings(data=tmp_path / "data")
    directory = DataDirectory(settings.data)
    with (
        directory.enter(),
        hosted(settings, directory, admin_key=None) as host,
        Client(host.url, host.key) as own,
    ):
        own.create_collection("c")
        own.result(own.import_folders("c", [tmp_path / "photos"], label_folders="type"), ImportResult)
        yield own


def test_images_deleted_during_the_sweep_or_a_networks_training_do_not_fail_it(client, monkeypatch):
    first, *_, last = (image.id for image in client.images("c"))
    fit_to_all = Course.backbone

    def deleting_first(course, name):
        client.delete_image("c", last)
        return fit_to_all(course, name)

    monkeypatch.setattr(Sweeps, "cover", lambda *_: client.delete_image("c", first))
    monkeypatch.setattr(Course, "backbone", deleting_first)
    settings = {"epochs": 1, "size": 32}
    made = trained(
        client, "c", recipe="alexnet-scratch", settings=settings, split={"holdout": 0.3}
    ).classifier

    assert sum(one.examples for one in made.classes) == 9
    assert len(list(client.examples(made.id))) == 8


def test_every_arm_of_a_comparison_has_the_same_examples_whatever_is_deleted_meanwhile(client, monkeypatch):
    doomed = [image.id for image in client.images("c")][::5]

    def deleting_once(owner, name):
        method = getattr(owner, name)

        def deleting(*arguments):
            monkeypatch.setattr(owner, name, method)
            answer = method(*arguments)
            client.delete_image("c", doomed.pop())
            return answer

        monkeypatch.setattr(owner, name, deleting)

    deleting_once(Materials, "fetch")
    deleting_once(LinearLearner, "learn")
    request = ComparisonRequest(
        labels={"facet": "type"},
        recipes=["linear", "alexnet-scratch"],
        settings={"epochs": 1, "size": 32},
        split={"folds": 2, "keep_together": []},
    )
    arms = client.result(client.compare("c", request), ComparisonResult).arms

    assert (doomed, [arm.examples for arm in arms]) == ([], [9, 9])

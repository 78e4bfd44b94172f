import csv

import numpy as np
import pytest

from deeptag.client import (
    ClusteringRequest,
    ClusteringResult,
    ComparisonRequest,
    ComparisonResult,
    ImageChange,
    TagSpec,
    TrainingRequest,
)
from deeptag.core.errors import InvalidInput
from deeptag.core.reviews import NotesChange, Verdicts
from tests.classes import KINDS, around, report, tag, trained
from tests.photos import random_vectors


@pytest.fixture
def labelled(client, collection, load, ids):
    """Ten images of each kind, in turn."""
    load(around(np.arange(30) % 3))
    for number, kind in enumerate(KINDS):
        tag(client, collection, ids()[number::3], f"Stupa|{kind}")
    return ids()


def test_the_report_finds_a_wrong_label_and_a_second_training_is_a_new_version(
    client, collection, labelled, tmp_path
):
    client.update_image(collection, labelled[0], ImageChange(tags=[{"path": "Stupa|prang", "facet": "type"}]))
    found = report(client, collection)

    assert [(one.label, one.examples) for one in found.classes] == [("bell", 9), ("lotus", 10), ("prang", 11)]
    assert found.confusion == [[9, 0, 0], [0, 10, 0], [1, 0, 10]]
    assert [(one.image.id, one.predicted) for one in found.likely_mislabelled] == [(labelled[0], ["bell"])]
    assert (
        list(client.examples(found.classifier.id, label="Prang", predicted="bell"))
        == found.likely_mislabelled
    )
    assert (found.worst_groups[0].name, found.worst_groups[0].correct) == ("v0.jpg", 0)
    curves = client.learning_curves(found.classifier.job_id).curves
    assert {curve.part for curve in curves if curve.points} == {*(f"fold {n}" for n in range(1, 6)), "final"}
    client.export_examples(found.classifier.id, tmp_path / "examples.csv")
    rows = list(csv.DictReader((tmp_path / "examples.csv").read_text("utf-8-sig").splitlines()))
    assert sorted(row["fold"] for row in rows) == sorted("12345" * 6)

    second = trained(
        client, collection, labels={"facet": "TYPE", "leave_out": ["prang"]}, split={"holdout": 0.2}
    )
    assert (second.classifier.version, len(second.classifier.classes)) == (2, 2)
    assert second.left_out == ["11 examples with a label that is no target"]
    assert client.classifier_named("type", collection).id == second.classifier.id
    assert client.classifier_report(client.classifier_named("type", collection, 1).id) == found


def test_shots_of_one_object_flatter_random_folds_but_not_the_default(client, http, collection, load, ids):
    statues = np.arange(48) // 2
    load(random_vectors(24)[statues] + 0.05 * random_vectors(48, seed=1))
    for image_id, statue in zip(ids(), statues.tolist(), strict=True):
        change = ImageChange(
            tags=[{"path": KINDS[statue % 3], "facet": "type"}],
            objects=[f"S{statue}"],
            metadata={"site": statue},
        )
        client.update_image(collection, image_id, change)

    grouped = report(client, collection)
    by_field = report(client, collection, split={"keep_together": [], "group_field": "site"})
    flattered = report(client, collection, split={"keep_together": []})
    assert (grouped.groups, by_field.groups, flattered.groups) == (24, 24, 48)
    assert max(grouped.accuracy, by_field.accuracy) < 0.6 < flattered.accuracy
    assert "raises the scores" in flattered.warnings[0]
    groups = list(client.group_results(grouped.classifier.id))
    assert {(group.name, group.examples) for group in groups} == {(f"S{n}", 2) for n in range(24)}
    assert groups == sorted(groups, key=lambda group: group.correct)
    route = f"/v1/classifiers/{grouped.classifier.id}/groups"
    cursor = http.get(route, params={"limit": 20}).json()["next_cursor"]
    assert http.get(route, params={"cursor": cursor}).json()["items"] == [vars(one) for one in groups[20:]]


def test_images_with_several_tags_make_a_multi_label_classifier(client, collection, load, ids):
    gilded = np.arange(40) % 4 < 2
    load(around(np.arange(40) % 2) + gilded[:, None] * around([2] * 40, noise=0))
    tag(client, collection, ids()[::2], "bell")
    tag(client, collection, ids()[1::2], "lotus")
    tag(client, collection, np.array(ids())[gilded].tolist(), "gilded")

    found = report(client, collection)
    assert (found.classifier.multi_label, found.accuracy, found.confusion) == (True, 1, None)
    said = client.classify(found.classifier.id, image_id=ids()[0]).predictions
    assert {one.label for one in said if one.probability > 0.5} == {"bell", "gilded"}


def test_labels_come_from_chosen_tags_a_table_or_reviewed_clusters(client, collection, labelled):
    def classes(labels, **request):
        made = trained(client, collection, labels=labels, **request)
        return {one.label: one.examples for one in made.classifier.classes}, made

    sizes, made = classes({"tags": ["BELL", "lotus"]})
    assert sizes == {"bell": 10, "lotus": 10}
    assert made.classifier.classes[0].tag == TagSpec(path="Stupa|bell", facet="type")

    rows = [
        {
            "filename": f"C:\\photos\\V{n}.JPG",
            "label": KINDS[n % 3],
            "fields": {"part": "test" if n < 6 else "train"},
        }
        for n in range(31)
    ]
    sizes, made = classes({"rows": rows}, split={"fold_field": "part"})
    assert sizes == dict.fromkeys(KINDS, 10)
    assert "V30.JPG" in made.left_out[0]
    assert client.classifier_report(made.classifier.id).split.test_sizes == [6]

    run = client.result(client.cluster(collection, ClusteringRequest(k=3)), ClusteringResult).runs[0]
    client.describe_cluster(run.id, 1, NotesChange(name="Tall"))
    client.record_verdicts(run.id, Verdicts(reject=[next(client.members(run.id, 1)).id], accept_rest_of=1))
    client.record_verdicts(run.id, Verdicts(accept_rest_of=2))
    assert classes({"run": run.id})[0] == {"cluster 2": 10, "Tall": 9}


def test_backbones_are_compared_on_the_same_folds(client, collection, labelled, load):
    load(np.random.default_rng(0).normal(size=(30, 2048)), model="resnet50")
    request = ComparisonRequest(labels={"facet": "type"}, models=["dinov2-small", "resnet50"])
    good, blind = client.result(client.compare(collection, request), ComparisonResult).arms
    assert (good.model, good.accuracy, good.split) == ("dinov2-small", 1, blind.split)
    assert blind.accuracy < 0.6
    assert list(client.classifiers(collection)) == []


def test_what_cannot_be_trained_is_refused_at_once_with_the_cause(client, collection, labelled):
    tag(client, collection, labelled[:2], "rare", facet="style")
    tag(client, collection, labelled[2:], "common", facet="style")
    for request, cause in [
        ({"labels": {"facet": "style"}}, "'rare' has 2 examples"),
        ({"labels": {"facet": "kind"}}, "Facets in use: style, type"),
        ({"labels": {"facet": "type", "depth": 1}}, "only 'Stupa' has examples"),
        ({"labels": {"facet": "type", "leave_out": ["other"]}}, "no label 'other'"),
        ({"labels": {"tags": ["bell", "lotus", "dome"]}}, "'dome' has 0 examples"),
        ({"labels": {"names": ["bell", "dome"]}}, "models add .* siglip2-base"),
        ({"input": "boxes"}, "no box"),
        ({"recipe": "resnet"}, "choose from linear"),
        ({"settings": {"epochs": 3}}, "no settings"),
    ]:
        with pytest.raises(InvalidInput, match=cause):
            client.train(collection, TrainingRequest(name="x", **{"labels": {"facet": "type"}} | request))

import json

import httpx
import numpy as np
import pytest

from deeptag.client import (
    ApplyRequest,
    ApplyResult,
    Client,
    ClusteringRequest,
    ClusteringResult,
    ImageChange,
    NewKey,
    QueueRequest,
    TrainingRequest,
)
from deeptag.core.errors import Conflict, Forbidden, InvalidInput, NotFound
from tests.classes import KINDS, around, tag, trained
from tests.photos import random_vectors
from tests.processes import eventually


@pytest.fixture
def images(client, collection, load, ids):
    """Eighteen with labels; then one of each kind, one between two kinds and a stranger, without."""
    between = (around([0], noise=0) + around([1], noise=0)) / 2 + random_vectors(1, seed=3) / 2
    load(np.concatenate([around(np.arange(21) % 3), between, random_vectors(1, seed=4)]))
    for number, kind in enumerate(KINDS):
        tag(client, collection, ids()[number:18:3], kind)
    return ids()


def applied(client, classifier, **request):
    return client.result(client.apply_classifier(classifier.id, ApplyRequest(**request)), ApplyResult)


def suggested(client, collection):
    return {(one.image.id, one.tag.name, one.tag.facet) for one in client.suggestions(collection)}


def test_a_stored_image_gets_its_class_and_nearest_examples_and_a_stranger_gets_neither(
    client, collection, images
):
    classifier = trained(client, collection).classifier
    answer = client.classify(classifier.id, image_id=images[1], k=2, nearest=5)
    assert (len(answer.predictions), answer.predictions[0].label, answer.unsure) == (2, "lotus", False)
    assert {near.image.id for near in answer.nearest} == set(images[4:18:3])
    assert client.classify(classifier.id, image_id=images[-1]).unsure_because == "unlike_any_class"


def test_a_collection_is_classified_into_suggestions_filters_and_tables(
    client, collection, images, ids, tmp_path
):
    classifier = trained(client, collection).classifier
    lotus = {"predicted": {"classifier": "type", "label": "Lotus", "min_probability": 0.7}}
    with pytest.raises(Conflict, match="classifiers apply"):
        ids(lotus)

    result = applied(client, classifier, min_probability=0.7)
    assert (result.classified, result.suggested) == (23, 3)
    assert suggested(client, collection) == set(zip(images[18:21], KINDS, ["type"] * 3, strict=True))
    assert client.image(collection, images[18]).tags == []
    assert ids(lotus) == [one.id for one in client.predictions(classifier.id, "lotus", 0.7)] == images[1:21:3]
    hits = client.search(collection, image_id=images[0], filter=lotus).hits
    assert {hit.id for hit in hits} == set(images[1:21:3])
    with pytest.raises(InvalidInput, match="no class 'dome'"):
        ids({"predicted": {"classifier": "type", "label": "dome"}})

    client.export_predictions(classifier.id, tmp_path / "all.jsonl")
    best = [
        row for row in map(json.loads, (tmp_path / "all.jsonl").read_text().splitlines()) if row["rank"] == 1
    ]
    assert [row["label"] for row in best[:21]] == list(KINDS) * 7
    assert best[-1]["unsure_because"] == "unlike_any_class"

    client.delete_classifier(classifier.id)
    with pytest.raises(InvalidInput, match="no classifier named 'type'"):
        ids(lotus)


def test_new_images_are_classified_while_a_classifier_follows_them(client, collection, images, load, ids):
    classifier = trained(client, collection).classifier
    applied(client, classifier, follow=True)
    load(around([2], seed=5), ["late.jpg"])
    eventually(lambda: (ids()[-1], "prang", "type") in suggested(client, collection), 20)
    client.stop_following(classifier.id)
    assert not client.classifier(classifier.id).follows_arrivals


def test_the_queue_covers_every_kind_first_and_then_asks_about_close_calls(client, collection, images):
    fresh = client.labelling_queue(collection, QueueRequest(facet="untouched", limit=3, skip=images[21:]))
    assert {images.index(item.id) % 3 for item in fresh.items} == {0, 1, 2}

    request = QueueRequest(classifier_id=trained(client, collection).classifier.id)
    queue = client.labelling_queue(collection, request)
    assert (queue.labelled, queue.unlabelled) == (18, 5)
    assert {item.id for item in queue.items[:2]} == set(images[21:])
    assert all(item.predictions for item in queue.items)


def test_restricted_images_and_other_collections_stay_hidden(gateway, client, collection, images):
    def holding(role, **rights):
        return Client(gateway.url, client.issue_key(NewKey(holder="visitor", role=role, **rights)).key)

    client.update_image(collection, images[0], ImageChange(restricted=True))
    public = trained(client, collection).classifier
    private = trained(client, collection, with_restricted=True).classifier
    assert (public.classes[0].examples, private.classes[0].examples) == (5, 6)
    applied(client, public)
    client.update_image(collection, images[3], ImageChange(restricted=True))
    hidden = {images[0], images[3]}

    with (
        holding("read") as reader,
        holding("curate") as curator,
        holding("admin", collections=["x"]) as outsider,
    ):
        assert [one.id for one in reader.classifiers(collection)] == [public.id]
        assert hidden.isdisjoint(one.image.id for one in reader.examples(public.id))
        assert hidden.isdisjoint(one.id for one in reader.predictions(public.id))
        assert "v3.jpg" not in reader.classifier_report(public.id).model_dump_json()
        assert hidden.isdisjoint(
            one.image.id for one in reader.classify(public.id, image_id=images[6], nearest=99).nearest
        )
        assert reader.labelling_queue(collection, QueueRequest(facet="untouched")).unlabelled == 21
        assert reader.learning_curves(private.job_id).curves == []
        assert list(outsider.classifiers()) == []
        for refused in (
            lambda: reader.classify(public.id, image_id=images[0]),
            lambda: reader.classify(private.id, image_id=images[1]),
            lambda: reader.classifier_report(private.id),
            lambda: curator.delete_classifier(private.id),
            lambda: outsider.classifier(public.id),
            lambda: outsider.learning_curves(public.job_id),
        ):
            with pytest.raises(NotFound):
                refused()
        for refused in (
            lambda: trained(reader, collection),
            lambda: applied(reader, public),
            lambda: reader.delete_classifier(public.id),
            lambda: curator.train(
                collection, TrainingRequest(name="x", labels={"facet": "type"}, with_restricted=True)
            ),
        ):
            with pytest.raises(Forbidden):
                refused()


def test_nothing_tells_of_a_classifier_that_learnt_from_restricted_images(
    gateway, client, collection, images
):
    applied(client, trained(client, collection, "secret", with_restricted=True).classifier)
    (first, *_) = theirs = list(client.suggestions(collection))
    lotus = {"predicted": {"classifier": "secret", "label": "lotus"}}
    (run,) = client.result(
        client.cluster(collection, ClusteringRequest(k=2, filter=lotus)), ClusteringResult
    ).runs
    assert (first.source, run.settings.filter.predicted.classifier) == ("classifier secret", "secret")

    key = client.issue_key(NewKey(holder="volunteer", role="curate")).key
    with Client(gateway.url, key) as curator:
        for part in ("suggestions", "suggestions/queues", "jobs", "runs", "changes", "classifiers"):
            url = f"{gateway.url}/v1/collections/{collection}/{part}"
            answer = httpx.get(url, headers={"Authorization": f"Bearer {key}"}, trust_env=False)
            assert "secret" not in answer.raise_for_status().text
        with pytest.raises(NotFound):
            curator.decide_suggestions(collection, accept=[first.id])

        assert applied(curator, trained(curator, collection).classifier).suggested == len(theirs)
        assert {one.source for one in curator.suggestions(collection)} == {"classifier type"}


def test_a_curator_neither_stops_nor_replaces_a_version_that_is_hidden_from_them(
    gateway, client, collection, images
):
    public = trained(client, collection).classifier
    hidden = trained(client, collection, with_restricted=True).classifier
    applied(client, hidden, follow=True)
    theirs = suggested(client, collection)
    assert theirs

    with Client(gateway.url, client.issue_key(NewKey(holder="volunteer", role="curate")).key) as curator:
        assert applied(curator, public, follow=True, min_probability=1).suggested < len(theirs)
        curator.stop_following(public.id)
    assert suggested(client, collection) == theirs
    assert [one.id for one in client.classifiers(collection) if one.follows_arrivals] == [hidden.id]


def test_nearest_examples_leave_out_what_went_since_they_were_first_asked_for(client, collection, images):
    classifier = trained(client, collection).classifier

    def nearest(count):
        return [
            one.image.id for one in client.classify(classifier.id, image_id=images[0], nearest=count).nearest
        ]

    ranked = nearest(99)
    assert ranked == [
        hit.id for hit in client.search(collection, image_id=images[0], k=99).hits if hit.id in images[1:18]
    ]
    for image_id in ranked[:6]:
        client.delete_image(collection, image_id)
    assert nearest(1) == ranked[6:7]

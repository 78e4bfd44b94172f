"""Counts that are kept or followed, beside the same counts made from the listed images and verdicts."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from deeptag.client import Client, ClusteringRequest, ClusteringResult, ImageChange, NewKey
from deeptag.core.reviews import Verdicts
from tests.photos import random_vectors


@pytest.fixture
def run(client, collection, load):
    load(random_vectors(45))
    return client.result(client.cluster(collection, ClusteringRequest(k=3)), ClusteringResult).runs[0].id


@pytest.fixture
def visitor(client, gateway):
    with Client(gateway.url, client.issue_key(NewKey(holder="Visitor", role="read")).key) as connected:
        yield connected


def check_review(caller, run):
    for by in ({}, {"reviewer": "Malee"}):
        members = list(caller.reviewed_members(run, **by))
        for cluster in caller.review(run, **by).clusters:
            own = [one for one in members if one.cluster == cluster.number]
            counted = Counter(one.outcome for one in own)
            for outcome in ("accepted", "rejected", "disputed", "unreviewed"):
                assert getattr(cluster, outcome) == counted[outcome]
            assert cluster.reasons == Counter(one.reason for one in own if one.reason)
    for outcome in ("rejected", "unreviewed"):
        listed = caller.reviewed_members(run, outcome=outcome, **by)
        assert list(listed) == [one for one in members if one.outcome == outcome]


def check_tags(caller, collection, run):
    tags = {image.id: [tag.path for tag in image.tags] for image in caller.images(collection)}
    used = Counter(path for own in tags.values() for path in own)
    assert {tag.path: tag.image_count for tag in caller.tags(collection)} == used
    counted = {
        (cluster.number, tag.path): tag.image_count
        for cluster in caller.run_tags(run).clusters
        for tag in cluster.tags
    }
    assert counted == Counter((one.cluster, path) for one in caller.members(run) for path in tags[one.id])


def test_reviews_and_tag_counts_follow_any_history(client, visitor, collection, run, ids):
    chance, present = random.Random(0), ids()
    for turn in range(8):
        some = chance.sample(present, 24)
        verdicts = {"accept": some[:9], "reject": some[9:18], "clear": some[18:]}
        who = {"reviewer": chance.choice(["Malee", "Somchai"]), "settle": turn % 4 == 3}
        client.record_verdicts(
            run, Verdicts(**verdicts, **who, reason=chance.choice(["depiction", "wrong_tag"]))
        )
        add, remove = chance.sample(["Stupa", "Buddha", "Gate"], 2)
        client.retag(collection, {"ids": chance.sample(present, 20)}, add=[add], remove=[remove])
        client.update_image(
            collection, present[turn % 3], ImageChange(restricted=turn < 5, add_tags=[f"Rare {turn % 3}"])
        )
        if turn % 3 == 2:
            client.delete_image(collection, present.pop())
        for caller in (client, visitor):
            check_review(caller, run)
            check_tags(caller, collection, run)


def test_verdicts_that_arrive_together_are_all_counted(client, run, ids):
    requests = [Verdicts(reviewer=who, reject=[one]) for one in ids()[:12] for who in ("Malee", "Somchai")]
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda request: client.record_verdicts(run, request), requests))
    report = client.review(run)
    assert (report.rejected, report.agreements[0].images) == (12, 12)


def test_a_filters_pages_are_whole_where_its_matches_thin_out(client, http, collection, load, ids):
    load(random_vectors(200))
    every = ids()
    tagged = [*every[:3], *every[59:63], every[-1]]
    client.retag(collection, {"ids": tagged}, add=["Stupa"])
    found, query = [], {"tag": "Stupa", "limit": 2, "cursor": "0"}
    while query["cursor"]:
        page = http.get(f"/v1/collections/{collection}/images", params=query).json()
        found += [image["id"] for image in page["items"]]
        query["cursor"] = page["next_cursor"]
    assert found == tagged

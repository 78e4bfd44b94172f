import uuid

import pytest

from deeptag.client import Client, ClusteringRequest, ClusteringResult, ImageChange, NewKey
from deeptag.core.errors import InvalidInput, NotFound
from tests.photos import save_photo


@pytest.fixture(scope="module")
def garden(client, tmp_path_factory):
    """Each picture bears the other's tag, so that a right name can come only from the words."""
    folder, name = tmp_path_factory.mktemp("garden"), f"garden {uuid.uuid4().hex[:8]}"
    client.create_collection(name, ["dinov2-small", "siglip2-base"])
    tags = {"china": [{"path": "Plants|Dahlia", "facet": "subject"}], "flower": ["Pagoda", "Submarine"]}
    ids = {
        subject: client.upload(name, save_photo(folder / f"{subject}.jpg", subject), tags=given).id
        for subject, given in tags.items()
    }
    client.update_image(name, ids["flower"], ImageChange(restricted=True))
    (run,) = client.result(client.cluster(name, ClusteringRequest(k=2)), ClusteringResult).runs
    return name, run.id, {member.filename: member.cluster for member in client.members(run.id)}


@pytest.fixture
def as_holder(gateway, client):
    return lambda **rights: Client(
        gateway.url, client.issue_key(NewKey(holder="Holder", role="read", **rights)).key
    )


def test_a_phrase_finds_its_picture_with_the_backbone_that_reads(client, garden):
    for phrase, filename in (("An orange FLOWER", "flower.jpg"), ("a pagoda by a lake", "china.jpg")):
        found = client.search(garden[0], text=phrase)
        assert (found.model, found.hits[0].filename) == ("siglip2-base", filename)
    with pytest.raises(InvalidInput, match=r"pictures only.*choose 'siglip2-base'"):
        client.search(garden[0], text="a pagoda", model="dinov2-small")


def test_without_such_a_backbone_the_error_says_how_to_add_one(client, collection):
    with pytest.raises(InvalidInput, match=f"deeptag models add {collection} siglip2-base"):
        client.search(collection, text="a pagoda")


def test_clusters_are_offered_the_tags_that_describe_them(client, garden):
    _, run_id, cluster_of = garden
    best = {cluster.number: cluster.suggestions[0] for cluster in client.suggest_names(run_id).clusters}
    assert best[cluster_of["china.jpg"]].name == "Pagoda"
    flower = best[cluster_of["flower.jpg"]]
    assert (flower.name, flower.path, flower.facet) == ("Dahlia", "Plants|Dahlia", "subject")
    narrowed = client.suggest_names(run_id, facet="Subject").clusters
    assert [suggestion.name for cluster in narrowed for suggestion in cluster.suggestions] == ["Dahlia"]


def test_a_restricted_image_and_its_tags_stay_hidden(as_holder, garden):
    name, run_id, cluster_of = garden
    with as_holder() as reader, as_holder(collections=["another"]) as stranger:
        assert [hit.filename for hit in reader.search(name, text="An orange FLOWER").hits] == ["china.jpg"]
        offered = {cluster.number: cluster.suggestions for cluster in reader.suggest_names(run_id).clusters}
        assert offered[cluster_of["flower.jpg"]] == []
        assert {suggestion.name for suggestion in offered[cluster_of["china.jpg"]]} <= {"Dahlia"}
        with pytest.raises(NotFound):
            stranger.suggest_names(run_id)

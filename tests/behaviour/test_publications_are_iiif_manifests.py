import io

import httpx
import iiif_prezi3
import pytest
from PIL import Image
from pydantic import ValidationError

from deeptag.client import (
    Client,
    ClusteringRequest,
    ClusteringResult,
    ImageChange,
    NewKey,
    SweepResult,
    TagSpec,
)
from deeptag.core.errors import Forbidden, InvalidInput, NotFound
from tests.photos import photo, save_photo
from tests.processes import KEY, run_json

CONCEPT = "http://vocab.getty.edu/aat/300007576"


@pytest.fixture(scope="module")
def viewer():
    """It has no key."""
    with httpx.Client(trust_env=False, timeout=60) as stranger:
        yield stranger


@pytest.fixture(scope="module")
def shown(client, tmp_path_factory):
    """A collection of a photo, its copy and another photo."""
    folder, name = tmp_path_factory.mktemp("photos"), client.create_collection("published").name
    photo().resize((1100, 1000)).save(folder / "stupa.jpg")
    photo().save(folder / "copy.png")
    metadata = {
        "label": "Stupa",
        "rights": "https://creativecommons.org/licenses/by/4.0/",
        "author": "<img src=x onerror=alert(1)>",
        "year": 1962,
        "insured_for": 10**6,
    }
    tags = [TagSpec(path="Architecture|เจดีย์", language="th", uri=CONCEPT), "Brick"]
    first = client.upload(name, folder / "stupa.jpg", tags=tags, metadata=metadata)
    copy = client.upload(name, folder / "copy.png", metadata={"Licence": "All rights reserved"})
    return name, [first.id, copy.id, client.upload(name, save_photo(folder / "flower.jpg", "flower")).id]


def validated(answer):
    """By the models that the IIIF community generates from the official JSON schema."""
    iiif_prezi3.Manifest(**answer.raise_for_status().json())
    return answer.json()


def images_in(viewer, publication):
    return [
        int(canvas["id"].rpartition("/")[2]) for canvas in validated(viewer.get(publication.url))["items"]
    ]


def picture_of(canvas):
    return canvas["items"][0]["items"][0]["body"]["id"]


def test_a_viewer_on_another_site_gets_pictures_tags_boxes_and_rights(client, http, viewer, shown):
    name, ids = shown
    box = {"box": {"x": 40, "y": 10, "width": 200, "height": 150}, "tags": ["Niche"]}
    http.post(f"/v1/collections/{name}/images/{ids[0]}/regions", json=box).raise_for_status()
    free = "http://creativecommons.org/publicdomain/zero/1.0/"
    publication = client.publish(
        name, "Stupas", filter={}, metadata=["year"], rights=free, attribution="The Museum"
    )
    answer = viewer.get(publication.url)
    manifest = validated(answer)
    with pytest.raises(ValidationError):
        iiif_prezi3.Manifest(**manifest | {"items": [manifest["items"][0] | {"width": "wide"}]})
    assert manifest["id"] == publication.url
    assert "insured_for" not in answer.text and "<img" not in answer.text
    canvas = manifest["items"][0]
    assert (canvas["label"], canvas["width"], canvas["metadata"][0]["value"]) == (
        {"none": ["Stupa"]},
        1100,
        {"none": ["1962"]},
    )
    assert [each.get("rights") for each in manifest["items"]] == [
        "http://creativecommons.org/licenses/by/4.0/",
        None,
        free,
    ]
    (words, concept), brick, niche = (note["body"] for note in canvas["annotations"][0]["items"])
    assert (words["value"], words["language"], concept["source"], brick["value"], niche["value"]) == (
        "เจดีย์",
        "th",
        CONCEPT,
        "Brick",
        "Niche",
    )
    assert canvas["annotations"][0]["items"][2]["target"] == f"{canvas['id']}#xywh=40,10,200,150"

    picture, thumbnail = viewer.get(picture_of(canvas)), viewer.get(canvas["thumbnail"][0]["id"])
    for response in (answer, picture, thumbnail, viewer.options(publication.url)):
        assert response.raise_for_status().headers["access-control-allow-origin"] == "*"
    in_full = validated(viewer.get(client.publish(name, "Large", image_ids=ids[:1], originals=True).url))
    answers = (thumbnail, picture, viewer.get(picture_of(in_full["items"][0])))
    assert [Image.open(io.BytesIO(each.content)).width for each in answers] == [256, 1100, 1100]


def test_a_cluster_a_duplicate_group_and_a_search_are_published(gateway, client, collection, viewer, shown):
    name, (first, copy, flower) = shown
    (run,) = client.result(client.cluster(name, ClusteringRequest(k=2)), ClusteringResult).runs
    client.result(client.sweep_duplicates(name), SweepResult)
    assert images_in(viewer, client.publish(name, "A", cluster={"run_id": run.id, "number": 2})) == [flower]
    assert sorted(images_in(viewer, client.publish(name, "B", duplicates_of=copy))) == [first, copy]
    assert images_in(viewer, client.publish(name, "C", search={"image_id": copy})) == [first, flower]
    made = run_json("publish", "create", name, "D", "--tag", "Brick", "--url", gateway.url, api_key=KEY)
    assert len(validated(viewer.get(made["url"]))["items"]) == made["image_count"] == 1
    with pytest.raises(NotFound):
        client.publish(collection, "Another's run", cluster={"run_id": run.id, "number": 1})
    with pytest.raises(InvalidInput, match="holds no image"):
        client.publish(collection, "Another's images", image_ids=[first])


def test_a_link_shows_no_restricted_or_other_image_and_can_be_withdrawn(client, viewer, shown):
    name, (first, copy, flower) = shown
    publication = client.publish(name, "Two", image_ids=[copy, first])
    picture = picture_of(validated(viewer.get(publication.url))["items"][1])
    assert viewer.get(picture.replace(f"/images/{first}/", f"/images/{flower}/")).status_code == 404

    client.update_image(name, first, ImageChange(restricted=True))
    later = client.publish(name, "All", filter={})
    assert images_in(viewer, publication) == [copy]
    assert [viewer.get(url).status_code for url in (picture, picture.replace("/picture", "/thumbnail"))] == [
        404,
        404,
    ]
    client.update_image(name, first, ImageChange(restricted=False))
    assert (images_in(viewer, publication), images_in(viewer, later)) == ([copy, first], [copy, flower])

    client.withdraw_publication(name, publication.id)
    assert [viewer.get(url).status_code for url in (publication.url, picture)] == [404, 404]


def test_publishing_needs_a_curator_and_pauses_when_their_key_is_revoked(gateway, client, viewer, shown):
    name, ids = shown
    reader = Client(gateway.url, client.issue_key(NewKey(holder="Reader", role="read")).key)
    for refused in (lambda: reader.publish(name, "No", filter={}), lambda: list(reader.publications(name))):
        with pytest.raises(Forbidden):
            refused()
    key = client.issue_key(NewKey(holder="Publisher", role="curate"))
    publication = Client(gateway.url, key.key).publish(name, "Mine", filter={})
    client.revoke_key(key.id)
    assert viewer.get(publication.url).status_code == 404
    assert [found.id for found in client.publications(name) if found.paused] == [publication.id]
    assert client.resume_publication(name, publication.id).by == "administrator"
    assert images_in(viewer, publication) == ids

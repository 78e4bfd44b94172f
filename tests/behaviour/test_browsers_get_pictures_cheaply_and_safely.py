import json

import httpx
import pytest

from deeptag.client import NewKey
from tests.photos import random_vectors, save_photo


@pytest.fixture
def reader(gateway, client):
    """Signed in as a browser is, with a key that sees no restricted image."""
    key = client.issue_key(NewKey(holder="Visitor", role="read")).key
    with httpx.Client(base_url=gateway.url, trust_env=False) as browser:
        passes = browser.post("/session", headers={"Authorization": f"Bearer {key}"}).json()
        browser.headers["X-DeepTag-Pass"] = passes["write_pass"]
        yield browser


def test_a_kept_picture_is_not_sent_again_until_it_changes_or_is_restricted(
    reader, http, collection, tmp_path
):
    def upload(subject):
        file = save_photo(tmp_path / "a.jpg", subject).read_bytes()
        sent = http.post(
            f"/v1/collections/{collection}/images", files={"file": file}, data={"external_id": "a"}
        )
        return f"/v1/collections/{collection}/images/{sent.json()['id']}"

    image = upload("china")
    kept = {url: reader.get(url).headers["etag"] for url in (f"{image}/thumbnail", f"{image}/original")}

    def statuses():
        return {reader.get(url, headers={"If-None-Match": tag}).status_code for url, tag in kept.items()}

    assert statuses() == {304}
    http.patch(image, json={"restricted": True})
    assert statuses() == {404}
    http.patch(image, json={"restricted": False})
    upload("flower")
    assert statuses() == {200}


def test_ids_come_in_the_order_of_the_list_and_only_as_far_as_the_key_sees(
    reader, http, collection, load, ids
):
    load(random_vectors(5), ["a.jpg", "b.jpg", "c.jpg", "100%.jpg", "B2.jpg"])
    first, *others = ids()
    http.patch(f"/v1/collections/{collection}/images/{first}", json={"restricted": True})

    def ask(**query):
        return reader.get(f"/v1/collections/{collection}/image-ids", params=query).json()

    start = ask(limit=3)
    assert start["items"] + ask(cursor=start["next_cursor"])["items"] == others
    assert len(ask(filter=json.dumps({"name_contains": "b"}))["items"]) == 2
    assert len(ask(filter=json.dumps({"name_contains": "%"}))["items"]) == 1
    assert reader.get("/v1/caller").json() == {
        "holder": "Visitor",
        "role": "read",
        "collections": None,
        "sees_restricted": False,
    }

import numpy as np
import pytest
from PIL import Image

from deeptag.client import Box, Client, ImageChange, NewKey
from deeptag.core.errors import InvalidInput, NotFound
from tests.photos import DIMENSION, cosines, photo, random_vectors, save_photo


def found(hits):
    return [hit.id for hit in hits.hits]


def test_hits_are_the_nearest_by_exact_cosine(client, collection, load, ids):
    vectors = random_vectors(500) * np.linspace(0.01, 100, 500)[:, None]
    load(vectors)
    every, query = np.array(ids()), random_vectors(1, seed=1)[0]
    expected = cosines(vectors, query)
    hits = client.search(collection, vector=query, k=20)
    assert found(hits) == every[np.argsort(-expected)[:20]].tolist()
    assert [hit.score for hit in hits.hits] == pytest.approx(np.sort(expected)[::-1][:20], abs=1e-5)

    by_id = client.search(collection, image_id=int(every[7]), k=5)
    assert found(by_id) == every[np.argsort(-cosines(vectors, vectors[7]))[1:6]].tolist()
    assert len(client.search(collection, vector=query, k=1000).hits) == 500


def test_a_filter_fills_the_page_even_from_the_farthest_images(client, collection, load, ids):
    vectors, query = random_vectors(2000), random_vectors(1, seed=1)[0]
    load(vectors)
    ranked = np.array(ids())[np.argsort(-cosines(vectors, query))].tolist()
    chosen = ranked[:2] + ranked[-10:]
    for image_id in chosen:
        client.update_image(
            collection, image_id, ImageChange(tags=["A|Rare"], metadata={"year": 1900}, objects=["o"])
        )
    for wanted in ({"tags": ["rare"]}, {"metadata": {"year": {"lt": 1901}}}, {"objects": ["o"]}):
        assert found(client.search(collection, vector=query, k=10, filter=wanted)) == chosen[:10]
    assert found(client.search(collection, vector=query, k=50, filter={"tags": ["A"]})) == chosen
    assert found(client.search(collection, vector=query, k=3, filter={"without_tags": ["A"]})) == ranked[2:5]
    assert found(client.search(collection, vector=query, filter={"tags": ["Unknown"]})) == []


def test_one_hit_an_object_still_fills_the_page(client, collection, load, ids):
    vectors, query = random_vectors(60), random_vectors(1, seed=1)[0]
    load(vectors)
    ranked = np.array(ids())[np.argsort(-cosines(vectors, query))].tolist()
    for image_id in ranked[:30]:
        client.update_image(collection, image_id, ImageChange(objects=["vase", f"stand {image_id}"]))
    assert found(client.search(collection, vector=query, k=3, one_per_object=True)) == [
        ranked[0],
        *ranked[30:32],
    ]


def test_each_write_and_delete_shows_in_the_next_search(client, collection, load, ids):
    vectors = random_vectors(5)
    assert found(client.search(collection, vector=vectors[0])) == []
    for row, vector in enumerate(vectors):
        load(vector[None], [f"{row}.jpg"])
        assert found(client.search(collection, vector=vector, k=1)) == ids()[-1:]
    for image_id, vector in zip(ids(), vectors, strict=True):
        client.delete_image(collection, image_id)
        assert sorted(found(client.search(collection, vector=vector))) == ids()


def test_a_box_finds_what_lies_inside_it(client, collection, tmp_path):
    both = Image.new("RGB", (880, 400))
    both.paste(photo("china"), (0, 0))
    both.paste(photo("flower"), (440, 0))
    both.save(tmp_path / "both.png")
    pair = client.upload(collection, tmp_path / "both.png")
    for x, subject in ((0, "china"), (440, "flower")):
        part, box = (
            client.upload(collection, save_photo(tmp_path / f"{subject}.jpg", subject)),
            Box(x, 0, 440, 400),
        )
        assert found(client.search(collection, file=tmp_path / "both.png", box=box))[0] == part.id
        best = client.search(collection, image_id=pair.id, box=box).hits[0]
        assert (best.id, best.score > 0.95) == (part.id, True)
    with pytest.raises(InvalidInput, match=r"both\.png: .*880"):
        client.search(collection, image_id=pair.id, box=Box(800, 0, 100, 100))


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"vector": [1, 2]}, "2 numbers"),
        ({"vector": [0] * DIMENSION}, "all zeros"),
        ({}, "exactly one"),
        ({"image_id": 1, "k": 0}, "k: "),
        ({"image_id": 1, "model": "resnet50"}, "deeptag models add"),
        ({"image_id": 1, "filter": {"tag": "misspelt"}}, r"filter\.tag"),
    ],
)
def test_a_query_that_cannot_be_answered_says_why(client, collection, query, cause):
    with pytest.raises(InvalidInput, match=cause):
        client.search(collection, **query)


def test_an_image_is_found_only_in_its_own_collection(client, collection, load, ids):
    load(random_vectors(1))
    other = client.create_collection(f"{collection} too").name
    with pytest.raises(NotFound):
        client.search(other, image_id=ids()[0])
    with pytest.raises(NotFound):
        client.delete_image(other, ids()[0])


def test_a_repeated_filter_follows_every_change(client, gateway, collection, load, ids):
    vectors, query = random_vectors(300), random_vectors(1, seed=1)[0]
    load(vectors)
    a, b, c = np.array(ids())[np.argsort(cosines(vectors, query))[:3]].tolist()
    key = client.issue_key(NewKey(holder="visitor", role="read")).key

    def matches(wanted, caller=client):
        """Twice, to ask each replica."""
        first, second = (set(found(caller.search(collection, vector=query, filter=wanted))) for _ in "12")
        assert first == second
        return first

    client.retag(collection, {"ids": [a, b]}, add=["Rare"])
    assert matches({"tags": ["Rare"]}) == {a, b}
    client.retag(collection, {"ids": [c]}, add=["Rare"])
    assert matches({"tags": ["Rare"]}) == {a, b, c}
    client.delete_image(collection, b)
    client.update_image(collection, c, ImageChange(restricted=True))
    assert matches({"tags": ["Rare"]}) == {a, c}
    with Client(gateway.url, key) as visitor:
        assert matches({"tags": ["Rare"]}, visitor) == {a}
    assert matches({"filename": "late.jpg"}) == set()
    load(-query[None], ["late.jpg"])
    assert matches({"filename": "late.jpg"}) == {ids()[-1]}

    uri = "http://vocab.example/rare"
    assert matches({"tags": [uri]}) == set()
    client.retag(collection, {"ids": [a]}, add=[{"path": "Rare", "uri": uri}])
    assert matches({"tags": [uri]}) == {a, c}


def test_a_large_collection_answers_as_a_small_one_does(client, collection, load):
    chance = np.random.default_rng(0)
    vectors = (random_vectors(400)[chance.integers(400, size=20_100)] + random_vectors(20_100, 1)).astype(
        "f2"
    )
    # In parts, to stay under the limit on an upload.
    for start in range(0, len(vectors), 6700):
        load(vectors[start : start + 6700], [f"{row}" for row in range(start, start + 6700)])
    expected = cosines(vectors, vectors[-1])
    hits = client.search(collection, vector=vectors[-1]).hits
    assert [int(hit.filename) for hit in hits] == np.argsort(-expected)[:10].tolist()
    assert [hit.score for hit in hits] == pytest.approx(np.sort(expected)[::-1][:10], abs=1e-5)
    client.delete_image(collection, hits[0].id)
    assert found(client.search(collection, vector=vectors[-1], k=9)) == [hit.id for hit in hits[1:]]

import pytest

from deeptag.client import CollectionChange, ImageChange, TagSpec
from deeptag.core.errors import Conflict, InvalidInput, NotFound
from tests.photos import random_vectors


@pytest.fixture
def records(client, collection, load, ids):
    changes = [
        ImageChange(
            tags=[TagSpec(path="Architecture|Stupa|Bell-shaped", facet="type"), "Café"],
            metadata={"year": 1900, "place": {"city": "Sukhothai"}, "number": "007"},
            objects=["1985.1", "1985.2"],
        ),
        ImageChange(
            tags=["Stupa", "100%_"],
            metadata={"year": "1950", "date": "1950-06-01", "materials": ["gold", "brick"]},
        ),
        ImageChange(tags=["Stupa base"], metadata={"year": "unknown", "number": 7}, objects=["1985.2"]),
    ]
    load(random_vectors(3))
    return [
        client.update_image(collection, image_id, change).id
        for image_id, change in zip(ids(), changes, strict=True)
    ]


def test_filters_keep_what_they_say(records, ids):
    cases = [
        ({"tags": ["stupa"]}, [0, 1]),
        ({"tags": ["Architecture|Stupa"]}, [0]),
        ({"tags": [{"path": "Stupa", "facet": "Type"}]}, [0]),
        ({"tags": ["Stupa", "CAFE\u0301"]}, [0]),
        ({"tags": ["%"]}, []),
        ({"any_tags": ["100%_", "Stupa base"]}, [1, 2]),
        ({"any_tags": []}, []),
        ({"without_tags": ["Architecture"]}, [1, 2]),
        ({"metadata": {"year": "1900"}}, [0]),
        ({"metadata": {"year": [1900.0, 1950]}}, [0, 1]),
        ({"metadata": {"year": {"gt": 1900, "lte": 2000}}}, [1]),
        ({"metadata": {"year": {"gte": "900", "lt": "1901"}}}, [0]),
        ({"metadata": {"date": {"gte": "1950"}}}, [1]),
        ({"metadata": {"date": {"gte": "1950-01-01"}}}, [1]),
        ({"metadata": {"number": "007"}}, [0]),
        ({"metadata": {"materials": "gold"}}, [1]),
        ({"metadata": {"place.city": "Sukhothai"}}, [0]),
        ({"metadata": {"year') OR 1=1 --": 1}}, []),
        ({"objects": ["1985.2"], "tags": ["Stupa"]}, [0]),
    ]
    assert [(wanted, [records.index(found) for found in ids(wanted)]) for wanted, _ in cases] == cases


def test_an_update_changes_only_what_it_names(client, collection, records, ids):
    change = ImageChange(add_tags=["New"], remove_tags=["café"], metadata={"year": None, "by": "A"})
    image = client.update_image(collection, records[0], change)
    assert [tag.name for tag in image.tags] == ["Bell-shaped", "New"]
    assert image.metadata == {"place": {"city": "Sukhothai"}, "number": "007", "by": "A"}
    assert image.objects == ["1985.1", "1985.2"]
    assert ids({"metadata": {"year": 1900}}) == []
    assert {tag.name: tag.image_count for tag in client.tags(collection)} == dict.fromkeys(
        ["Bell-shaped", "Stupa", "100%_", "Stupa base", "New"], 1
    )


def test_a_tag_edit_is_recorded_and_can_be_undone(client, collection, records):
    client.update_image(collection, records[2], ImageChange(tags=["Wrong"]))
    edits = list(client.tag_edits(collection, records[2]))
    assert [(edit.tag.name, edit.added) for edit in edits] == [
        ("Stupa base", True),
        ("Stupa base", False),
        ("Wrong", True),
    ]
    assert client.undo_tag_edits(collection, edits[-1].change).undone == 2
    assert [tag.name for tag in client.image(collection, records[2]).tags] == ["Stupa base"]
    assert client.undo_tag_edits(collection, edits[0].change).undone == 0


def test_pages_cover_every_image_once_while_some_are_deleted(client, http, collection, load, ids):
    load(random_vectors(25))
    every, seen, cursor = ids(), [], {}
    while cursor is not None:
        page = http.get(f"/v1/collections/{collection}/images", params={"limit": 5, **cursor}).json()
        seen += [item["id"] for item in page["items"]]
        client.delete_image(collection, seen[-1])
        cursor = page["next_cursor"] and {"cursor": page["next_cursor"]}
    assert seen == every


def test_a_collection_is_created_changed_and_deleted(client, collection, records):
    with pytest.raises(Conflict):
        client.create_collection(collection)
    with pytest.raises(InvalidInput, match="slashes"):
        client.create_collection("a/b")
    with pytest.raises(InvalidInput, match="resnet50"):
        client.create_collection("unknown backbone", ["resnet5"])
    with pytest.raises(Conflict, match="only backbone"):
        client.remove_model(collection, "dinov2-small")
    changed = client.update_collection(collection, CollectionChange(precision="float32"))
    assert (changed.precision, changed.image_count) == ("float32", 3)
    assert changed in client.collections()

    client.search(collection, image_id=records[0])
    client.delete_collection(collection)
    with pytest.raises(NotFound):
        client.collection(collection)
    client.create_collection(collection)
    assert client.search(collection, vector=random_vectors(1)[0]).hits == []

import random

import pytest

from deeptag.client import Client, ImageChange, NewKey
from deeptag.core.errors import Conflict, InvalidInput
from tests.photos import random_vectors


@pytest.fixture
def website(gateway, client):
    with Client(gateway.url, client.issue_key(NewKey(holder="Website", role="read")).key) as connected:
        yield connected


class Copy:
    def __init__(self, reader, collection):
        self.reader, self.collection = reader, collection
        self.images, self.cursor = {}, None

    def read(self, limit=1000):
        """One page."""
        page = next(self.reader.changes(self.collection, self.cursor, limit=limit))
        for change in page.items:
            self.images.pop(change.image_id, None)
            self.images |= {change.image_id: change.image} if change.kind == "updated" else {}
        self.cursor = page.resume_cursor
        return [(change.kind, change.image_id) for change in page.items]


def test_a_reader_of_small_pages_ends_with_what_its_key_sees_whatever_happens_meanwhile(
    client, website, collection, load, ids
):
    chance = random.Random(0)
    copies = [Copy(client, collection), Copy(website, collection)]
    load(random_vectors(12))
    alive = ids()
    for step in range(45):
        image = chance.choice(alive)
        if step == 20:
            load(random_vectors(4, seed=1), [f"late{number}.jpg" for number in range(4)])
            alive = ids()
        elif chance.random() < 0.15:
            client.delete_image(collection, image)
            alive.remove(image)
        else:
            changes = [
                {"restricted": True},
                {"restricted": False},
                {"add_tags": [f"t{step}"]},
                {"metadata": {"n": step}},
            ]
            client.update_image(collection, image, ImageChange(**chance.choice(changes)))
        chance.choice(copies).read(limit=2)
    for copy in copies:
        while copy.read(limit=5):
            pass
        assert copy.images == {image.id: image for image in copy.reader.images(collection)}
    assert 0 < len(copies[1].images) < len(copies[0].images) < 16


def test_a_restricted_image_leaves_as_a_deleted_one_does_and_no_more_is_heard_of_it(
    client, website, collection, load, ids
):
    def change(image, **fields):
        client.update_image(collection, image, ImageChange(**fields))

    load(random_vectors(4))
    early, hidden, deleted, _ = ids()
    change(early, restricted=True)
    copy = Copy(website, collection)
    assert early not in [image for _, image in copy.read(limit=2) + copy.read()]

    change(hidden, restricted=True)
    client.delete_image(collection, deleted)
    assert copy.read() == [("deleted", hidden), ("deleted", deleted)]

    load(random_vectors(1, seed=1), ["brief.jpg"])
    change(ids()[-1], restricted=True)
    change(hidden, add_tags=["Secret"], restricted=True)
    client.delete_image(collection, early)
    assert copy.read() == []

    change(hidden, restricted=False)
    assert copy.read() == [("updated", hidden)]
    assert {("deleted", early), ("deleted", deleted)} <= set(Copy(client, collection).read())


def test_a_cursor_of_another_history_is_refused(client, website, collection):
    cursor = next(client.changes(collection)).resume_cursor
    with pytest.raises(Conflict, match="from its start"):
        next(website.changes(collection, cursor))
    client.delete_collection(collection)
    client.create_collection(collection)
    with pytest.raises(Conflict, match="from its start"):
        next(client.changes(collection, cursor))
    with pytest.raises(InvalidInput, match="cursor"):
        next(client.changes(collection, "7"))

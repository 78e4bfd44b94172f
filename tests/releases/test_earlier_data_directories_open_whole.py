import json
import tarfile

import pytest

from deeptag.client import VerifyResult
from tests.processes import server
from tests.releases.record import COLLECTION, HERE, answer, connect


def as_far_as(now, then):
    """A later release may add fields."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: as_far_as(now.get(key), value) for key, value in then.items()}
    if isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        return [as_far_as(*pair) for pair in zip(now, then, strict=True)]
    return now


@pytest.mark.parametrize("archive", sorted(HERE.glob("*.tar.xz")), ids=lambda path: path.name)
def test_it_answers_as_it_did_and_takes_new_work(archive, tmp_path):
    with tarfile.open(archive) as packed:
        packed.extractall(tmp_path, filter="data")
    recorded = json.loads((tmp_path / "answers.json").read_text())
    name = COLLECTION.rpartition("/")[2]
    with server(tmp_path) as running, connect(running.url) as http:
        assert {path: as_far_as(answer(http, path), then) for path, then in recorded.items()} == recorded
        client = running.client()
        assert client.result(client.verify(name), VerifyResult).damaged == []
        assert client.search(name, image_id=1).hits[0].id == 9
        assert sorted(member.id for member in client.reviewed_members(1)) == list(range(1, 11))

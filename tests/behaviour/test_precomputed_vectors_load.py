import numpy as np
import pytest

from deeptag.client import ImportResult
from deeptag.core.errors import InvalidInput, NotFound
from tests.photos import random_vectors, save_photo


def test_loading_twice_adds_once_and_namesakes_stay_apart(client, collection, load, ids):
    vectors = random_vectors(3)
    names = ["a.jpg", "a.jpg", "folder/b.jpg"]
    assert load(np.asfortranarray(vectors, np.float64), names).added == 3
    assert load(vectors, names) == ImportResult(added=0, unchanged=3, failed=[])
    assert load(random_vectors(1, seed=1), ["a.jpg"]).added == 1

    assert [image.filename for image in client.images(collection)] == ["a.jpg", "a.jpg", "b.jpg", "a.jpg"]
    assert [client.vector(collection, image_id).vector for image_id in ids()[:3]] == vectors.tolist()
    with pytest.raises(NotFound, match="no picture"):
        client.thumbnail(collection, ids()[0])


def test_another_backbones_vectors_join_the_images_of_their_names(client, collection, load, ids, tmp_path):
    named, unnamed = (client.upload(collection, save_photo(tmp_path / name)) for name in ("a.jpg", "b.jpg"))
    load(np.ones((1, 2048)), ["a.jpg"], model="resnet50")
    assert ids() == [named.id, unnamed.id]
    assert set(client.vector(collection, named.id, "resnet50").vector) == {1}
    assert client.search(collection, file=tmp_path / "b.jpg", model="resnet50").hits[0].id == unnamed.id


def test_a_row_without_a_direction_fails_alone(load):
    vectors = random_vectors(3)
    vectors[0], vectors[1, 5] = 0, np.nan
    result = load(vectors)
    assert (result.added, [failure.filename for failure in result.failed]) == (1, ["v0.jpg", "v1.jpg"])


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"vectors": np.ones((2, 100))}, "100 numbers"),
        ({"vectors": np.ones(384)}, "table of numbers"),
        ({"vectors": random_vectors(2), "filenames": ["a.jpg"]}, "1 filenames but 2 vectors"),
        ({"vectors": random_vectors(1), "filenames": np.array(["a.jpg"], object)}, "must be text"),
        ({"vectors": random_vectors(1), "revision": "other"}, "revision other"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_with_its_cause(load, ids, arrays, cause):
    with pytest.raises(InvalidInput, match=rf"vectors\.npz: .*{cause}"):
        load(**arrays)
    assert ids() == []


def test_a_file_that_is_no_npz_is_refused(client, collection, tmp_path):
    with pytest.raises(InvalidInput, match=r"a\.npz: it is not a readable"):
        client.result(client.load_vectors(collection, save_photo(tmp_path / "a.npz")), ImportResult)

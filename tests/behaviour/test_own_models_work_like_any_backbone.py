import uuid

import numpy as np
import pytest

from deeptag.client import Client, NewKey
from deeptag.core.errors import Conflict, Forbidden, InvalidInput
from tests.networks import expected_vectors, save_network
from tests.photos import photo, save_photo


@pytest.fixture
def name():
    return f"theirs-{uuid.uuid4().hex[:8]}"


def test_an_imported_model_embeds_and_searches_until_it_is_deleted(client, name, tmp_path):
    made = client.import_model(name, save_network(tmp_path / "net.onnx"), pretraining="self-supervised")
    assert (made.dimension, made.input_size, made.pretraining, made.built_in) == (
        8,
        32,
        "self-supervised",
        False,
    )
    assert made in list(client.models())
    with pytest.raises(Conflict, match="already exists"):
        client.import_model(name, tmp_path / "net.onnx")

    client.create_collection(name, [name])
    for subject in ("china", "flower"):
        client.upload(name, save_photo(tmp_path / f"{subject}.jpg", subject))
    found = client.search(name, file=save_photo(tmp_path / "query.jpg", "flower", 9))
    assert (found.model, found.hits[0].filename) == (name, "flower.jpg")
    with pytest.raises(Conflict, match=f"in use by the collection '{name}'"):
        client.delete_model(name)
    client.delete_collection(name)
    client.delete_model(name)
    with pytest.raises(InvalidInput, match="no backbone named"):
        client.embed([tmp_path / "query.jpg"], name)

    # The workers, and Triton, still hold the first file of that name.
    client.import_model(name, save_network(tmp_path / "net.onnx", seed=1))
    small = photo().resize((32, 32))
    small.save(tmp_path / "small.png")
    (embedded,) = client.embed([tmp_path / "small.png"], name).items
    np.testing.assert_allclose(
        embedded.vector, expected_vectors(np.asarray(small)[None], seed=1)[0], atol=1e-3
    )


def test_a_refusal_names_the_file_and_adds_nothing(client, name, tmp_path):
    with pytest.raises(InvalidInput, match=r"photo\.jpg: it is not an ONNX model"):
        client.import_model(name, save_photo(tmp_path / "photo.jpg"))
    with pytest.raises(InvalidInput, match="send an ONNX file"):
        client.import_model(name)
    with pytest.raises(InvalidInput, match="built in"):
        client.delete_model("resnet50")
    assert name not in [model.name for model in client.models()]


@pytest.mark.parametrize("rights", [{"role": "curate"}, {"role": "admin", "collections": ["some"]}])
def test_only_an_administrator_of_the_whole_service_imports_or_deletes(
    gateway, client, rights, name, tmp_path
):
    with Client(gateway.url, client.issue_key(NewKey(holder="Holder", **rights)).key) as holder:
        with pytest.raises(Forbidden):
            holder.import_model(name, save_network(tmp_path / "net.onnx"))
        with pytest.raises(Forbidden):
            holder.delete_model("resnet50")

import numpy as np
import pytest

from deeptag.core.collections import NewCollection
from deeptag.core.scope import OWNER
from deeptag.core.search import SearchQuery
from deeptag.core.settings import load_settings
from deeptag.ingestion import vector_load
from deeptag.jobs import records
from deeptag.search.large.index import LargeIndex
from deeptag.storage import bare_images, tables, vectors
from deeptag.wiring.embedded import embedded
from tests.processes import eventually

VECTORS = np.random.default_rng(0).standard_normal((20_500, 384), np.float32)
VECTORS[:, 4:] /= 100
VECTORS[3] = 0


@pytest.fixture(scope="module")
def backend(tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    np.savez(data / "v.npz", vectors=VECTORS, filenames=[f"{row}.jpg" for row in range(len(VECTORS))])
    with embedded(load_settings(data=data), stays=False) as running:
        yield running


def load(backend, name):
    backend.ingestion.create_collection(OWNER, NewCollection(name=name))
    job = backend.ingestion.load_vectors(OWNER, name, None, str(backend.settings.data / "v.npz"))

    def ended():
        with backend.catalogue.view(OWNER, name) as view:
            now = records.get(view, job.id)
        return now if now.finished_at else None

    return eventually(ended)


def nearest(backend, name, row):
    query = SearchQuery(vector=VECTORS[row].tolist(), k=1)
    return backend.search.search(OWNER, name, query).hits[0].filename


def test_no_vector_is_read_back_and_each_keeps_its_image(backend, monkeypatch):
    read, blocks_of = [], vectors.blocks_of
    monkeypatch.setattr(vectors, "blocks_of", lambda *given: read.append(given) or blocks_of(*given))
    result = load(backend, "alone").result
    assert (result.added, [failure.filename for failure in result.failed]) == (len(VECTORS) - 1, ["3.jpg"])
    assert [nearest(backend, "alone", row) for row in (2, 4, 20_499)] == ["2.jpg", "4.jpg", "20499.jpg"]
    assert not read


def test_a_writer_that_takes_an_id_meanwhile_shifts_no_vector_to_another_image(backend, monkeypatch):
    store = vector_load._store

    def store_and_intrude(edit, *others):
        added = store(edit, *others)
        (taken,) = bare_images.insert(edit, ["elsewhere.jpg"])
        edit.connection.execute(tables.images.delete().where(tables.images.c.id == taken))
        return added

    monkeypatch.setattr(vector_load, "_store", store_and_intrude)
    assert load(backend, "disturbed").status == "succeeded"
    assert [nearest(backend, "disturbed", row) for row in (4, 20_499)] == ["4.jpg", "20499.jpg"]


def test_a_load_succeeds_although_its_index_could_not_be_trained(backend, monkeypatch):
    def out_of_memory(*_, **__):
        raise MemoryError

    monkeypatch.setattr(LargeIndex, "improve", out_of_memory)
    assert load(backend, "untrained").status == "succeeded"
    assert nearest(backend, "untrained", 4) == "4.jpg"

from contextlib import closing

import faiss
import numpy as np
import pytest

from deeptag.backbones.embedder import ModelInfo
from deeptag.core.collections import NewCollection
from deeptag.core.geometry import unit
from deeptag.core.scope import ADMINISTRATOR
from deeptag.search.indexes import Indexes
from deeptag.search.large.index import MAGIC
from deeptag.search.snapshots import Snapshots
from deeptag.storage import bare_images, collections, spaces, tables, vectors
from deeptag.storage.blobs import FolderBlobStore
from deeptag.storage.catalogue import Catalogue
from deeptag.storage.database import SqliteDatabase

VECTORS = unit(np.random.default_rng(0).normal(size=(21_000, 8)))


@pytest.fixture
def parts(tmp_path):
    with closing(SqliteDatabase(tmp_path / "catalogue.sqlite")) as database:
        with database.write() as connection:
            edit = collections.create(connection, ADMINISTRATOR, NewCollection(name="c"), "auto")
            space = spaces.ensure(edit, ModelInfo("resnet50", "first", "float32", 8), ready=True)
            ids = bare_images.insert(edit, ["a.jpg"] * len(VECTORS))
            vectors.add(edit, space.id, [(image_id, 1) for image_id in ids], VECTORS, None)
        yield Catalogue(database), FolderBlobStore(tmp_path / "blobs", tmp_path), tmp_path


def nearest(indexes, catalogue, row):
    with catalogue.view(ADMINISTRATOR, "c") as view:
        (found,) = indexes.nearest(view, spaces.ready_space(view, None), VECTORS[row][None], 1)
    return list(found)


def saved_form(blobs):
    (digest,) = blobs.digests("snapshots")
    return "large" if blobs.get("snapshots", digest).startswith(MAGIC) else "exact"


def test_it_is_saved_unasked_and_a_restart_reads_no_vector_from_the_catalogue(parts):
    catalogue, blobs, _ = parts
    Indexes(*parts).tend()  # And never closed, as after a kill.
    assert saved_form(blobs) == "large"
    with catalogue.database.write() as connection:
        connection.execute(tables.vectors.delete())
    assert nearest(Indexes(*parts), catalogue, 7) == [8]


def test_a_large_flat_snapshot_is_replaced(parts):
    catalogue, blobs, scratch = parts
    flat = faiss.index_factory(8, "IDMap,Flat", faiss.METRIC_INNER_PRODUCT)
    flat.add_with_ids(VECTORS, np.arange(len(VECTORS)) + 1)
    with catalogue.view(ADMINISTRATOR, "c") as view:
        space = spaces.ready_space(view, None)
    snapshots = Snapshots(catalogue.database, blobs, scratch)
    snapshots.save(space.id, lambda file: file.write(faiss.serialize_index(flat)), view.last_change)
    with closing(Indexes(*parts)) as indexes:
        assert nearest(indexes, catalogue, 7) == [8]
        indexes.tend()
    assert saved_form(blobs) == "large"


def test_it_becomes_exact_again_when_most_images_are_deleted(parts):
    catalogue, blobs, _ = parts
    with closing(Indexes(*parts)) as indexes:
        indexes.tend()
        with catalogue.edit(ADMINISTRATOR, "c") as edit:
            edit.connection.execute(tables.images.delete().where(tables.images.c.id > 3000))
            edit.note("deleted", range(3001, len(VECTORS) + 1))
        assert nearest(indexes, catalogue, 9000) == [(VECTORS[:3000] @ VECTORS[9000]).argmax() + 1]
        indexes.tend()
        indexes.tend()
        assert nearest(indexes, catalogue, 7) == [8]
    assert saved_form(blobs) == "exact"

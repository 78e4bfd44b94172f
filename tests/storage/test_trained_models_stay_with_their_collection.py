from contextlib import closing
from datetime import timedelta

import pytest

from deeptag.backbones.embedder import info_of
from deeptag.core.classification_requests import TrainingRequest
from deeptag.core.collections import NewCollection
from deeptag.core.errors import Conflict, InvalidInput, NotFound
from deeptag.core.scope import ADMINISTRATOR, Scope
from deeptag.storage import backups, classifiers, collections, models, ownership, reclaiming, spaces
from deeptag.storage.blobs import FolderBlobStore
from deeptag.storage.catalogue import Catalogue
from deeptag.storage.database import SqliteDatabase

OURS, THEIRS = (Scope(holder="key", role="admin", collections={name}) for name in ("ours", "theirs"))


@pytest.fixture
def blobs(tmp_path):
    return FolderBlobStore(tmp_path / "blobs", tmp_path)


@pytest.fixture
def catalogue(tmp_path, blobs):
    """`tuned` was trained on `ours`."""
    with closing(SqliteDatabase(tmp_path / "catalogue.sqlite")) as database:
        ownership.claim(database, blobs)
        with database.write() as connection:
            _, ours = (
                collections.create(connection, ADMINISTRATOR, NewCollection(name=name), "auto")
                for name in ("theirs", "ours")
            )
            record = models.ModelRecord("tuned", dimension=8, input_size=32, source="a test")
            models.add(connection, blobs, record, blobs.put("models", b"a graph"), ours.id)
        yield Catalogue(database)


def use(catalogue, blobs, scope, collection):
    with catalogue.edit(scope, collection) as edit:
        spaces.ensure(edit, info_of(models.network(edit.connection, blobs, "tuned")), ready=True)


def test_other_keys_cannot_list_use_or_delete_it(catalogue, blobs):
    with catalogue.database.write() as connection:
        assert models.described(connection, OURS, "tuned").collection == "ours"
        assert "tuned" not in [model.name for model in models.available(connection, THEIRS)]
        with pytest.raises(NotFound):
            models.delete(connection, THEIRS, "tuned")
    with pytest.raises(InvalidInput, match="no backbone named 'tuned'"):
        use(catalogue, blobs, THEIRS, "theirs")
    use(catalogue, blobs, OURS, "ours")


def test_nothing_takes_it_from_under_another_collection(catalogue, blobs):
    use(catalogue, blobs, ADMINISTRATOR, "theirs")
    with (
        pytest.raises(Conflict, match="in use by another collection"),
        catalogue.database.write() as connection,
    ):
        models.delete(connection, OURS, "tuned")
    with catalogue.edit(OURS, "ours") as edit:
        models.discard_trained(edit, "tuned")
        with pytest.raises(Conflict, match="another collection uses it"):
            models.require_none_lent(edit)


def test_its_file_is_backed_up_and_kept_until_its_collection_goes(catalogue, blobs, tmp_path):
    def reclaimed():
        return reclaiming.reclaim(catalogue.database, blobs, timedelta(0)).deleted

    assert reclaimed() == 0
    assert backups.blobs_named_in(tmp_path / "catalogue.sqlite") == [("models", *blobs.digests("models"))]
    with catalogue.edit(OURS, "ours") as edit:
        collections.delete(edit)
    assert reclaimed() == 1


def test_it_is_as_hidden_as_its_classifier_until_a_collection_is_given_it(catalogue, blobs):
    def listed():
        with catalogue.database.read() as connection:
            return "tuned" in [model.name for model in models.available(connection, OURS)]

    request = TrainingRequest(name="type", labels={"facet": "type"}, recipe="resnet18", with_restricted=True)
    with catalogue.edit(ADMINISTRATOR, "ours") as edit:
        classifiers.add(edit, 1, request, classifiers.Trained("tuned", "first", "", False, True, [], None))
    assert not listed()
    use(catalogue, blobs, ADMINISTRATOR, "ours")
    assert listed()

from contextlib import closing
from datetime import timedelta

import numpy as np
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from deeptag.backbones.embedder import ModelInfo
from deeptag.core.collections import NewCollection
from deeptag.core.errors import Conflict, Forbidden, NotFound
from deeptag.core.images import ImageChange, Picture
from deeptag.core.ingestion import ImageDetails
from deeptag.core.scope import ADMINISTRATOR, Scope
from deeptag.storage import (
    arrivals,
    collections,
    image_edits,
    images,
    ownership,
    reclaiming,
    spaces,
    tables,
    tags,
    vectors,
)
from deeptag.storage.blobs import FolderBlobStore
from deeptag.storage.catalogue import Catalogue
from deeptag.storage.database import SqliteDatabase


@pytest.fixture
def catalogue(tmp_path):
    database = SqliteDatabase(tmp_path / "catalogue.sqlite")
    with database.write() as connection:
        for name in ("open", "closed"):
            edit = collections.create(connection, ADMINISTRATOR, NewCollection(name=name), "auto")
            space = spaces.ensure(edit, ModelInfo("resnet50", "first", "float32", 2), ready=True)
            arrival = arrivals.Arrival(
                "a.jpg", ImageDetails(tags=["Stupa"]), Picture(), vectors={space.id: np.ones(2)}
            )
            arrivals.record(edit, [arrival, arrival], {space.id: None})
    yield Catalogue(database)
    database.close()


def test_the_migrations_build_the_schema_that_the_code_uses(catalogue):
    with catalogue.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.schema) == []


def test_a_catalogue_from_a_later_release_is_left_alone(catalogue, tmp_path):
    with catalogue.database.write() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Conflict, match="newer DeepTag"):
        SqliteDatabase(tmp_path / "catalogue.sqlite")


def test_a_scope_limits_collections_roles_and_images(catalogue):
    reader = Scope(holder="visitor", role="read", collections=frozenset({"open"}))
    with catalogue.edit(ADMINISTRATOR, "open") as edit:
        image_edits.update(edit, 1, ImageChange(restricted=True))

    assert [
        (found.name, found.image_count) for found in collections.page(catalogue, reader, None, 10).items
    ] == [("open", 1)]
    with pytest.raises(NotFound), catalogue.view(reader, "closed"):
        pass
    with pytest.raises(Forbidden), catalogue.edit(reader, "open"):
        pass
    with catalogue.view(reader, "open") as view:
        assert list(images.by_ids(view, [1, 2, 3])) == [2]
        assert tags.counts(view, None, 10).items[0].image_count == 1
        assert vectors.count(view, spaces.ready_space(view, None), None) == 1


def test_a_failed_edit_leaves_nothing_behind(catalogue):
    with pytest.raises(NotFound), catalogue.edit(ADMINISTRATOR, "open") as edit:
        image_edits.delete(edit, 1)
        image_edits.delete(edit, 99)
    with catalogue.view(ADMINISTRATOR, "open") as view:
        assert (images.count(view), view.last_change) == (2, 1)


def test_the_old_revision_answers_until_the_new_one_is_complete(catalogue):
    with catalogue.edit(ADMINISTRATOR, "open") as edit:
        new = spaces.ensure(edit, ModelInfo("resnet50", "second", "float32", 2), ready=False)
        assert spaces.ready_space(edit, None).revision == "first"
        spaces.mark_ready(edit, new)
        assert spaces.ready_space(edit, None).revision == "second"


def test_a_new_catalogue_reclaims_nothing_from_a_store_that_another_has_used(catalogue, tmp_path):
    blobs = FolderBlobStore(tmp_path / "blobs", tmp_path)
    mark = ownership.claim(catalogue.database, blobs)
    original = blobs.put("originals", b"the only copy")
    with closing(SqliteDatabase(tmp_path / "new.sqlite")) as replacement:
        with pytest.raises(Conflict, match=mark):
            reclaiming.reclaim(replacement, blobs, timedelta(0))
        assert blobs.has("originals", original)
        blobs.delete("owners", mark)
        assert reclaiming.reclaim(replacement, blobs, timedelta(0)).deleted == 1

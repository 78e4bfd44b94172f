import sqlite3
import tarfile
from contextlib import closing

import pytest

from deeptag.core.scope import Scope
from deeptag.storage import suggestions
from deeptag.storage.catalogue import Catalogue
from deeptag.storage.database import SqliteDatabase
from tests.releases.record import HERE

RESTRICTED = "UPDATE classifiers SET restricted = 1"
DELETED = (
    "DELETE FROM classifiers; UPDATE jobs SET request = json_set(request, '$.with_restricted', json('true'))"
)


@pytest.mark.parametrize(("history", "shown"), [("", True), (RESTRICTED, False), (DELETED, False)])
def test_an_upgrade_hides_those_of_a_classifier_that_learnt_from_restricted_images(tmp_path, history, shown):
    with tarfile.open(HERE / "schema-0007.tar.xz") as packed:
        packed.extractall(tmp_path, filter="data")
    with closing(sqlite3.connect(tmp_path / "catalogue.sqlite")) as earlier:
        earlier.executescript(history)
    with (
        closing(SqliteDatabase(tmp_path / "catalogue.sqlite")) as database,
        Catalogue(database).view(Scope(holder="visitor", role="read"), 1) as view,
    ):
        assert ("classifier type" in {queue.source for queue in suggestions.queues(view)}) == shown

from contextlib import closing

import numpy as np

from deeptag.backbones.embedder import ModelInfo
from deeptag.core.collections import NewCollection
from deeptag.core.images import Picture
from deeptag.core.ingestion import ImageDetails
from deeptag.core.scope import ADMINISTRATOR
from deeptag.core.tags import Renaming, TagSpec
from deeptag.storage import arrivals, collections, renaming, spaces, suggestions
from deeptag.storage.catalogue import Catalogue
from deeptag.storage.database import SqliteDatabase
from deeptag.storage.suggestions import Proposal


def queued(view):
    page = suggestions.page(view, "open", None, None, None, 10)
    return [(one.image.id, one.tag.path, one.instead and one.instead.path) for one in page.items]


def test_suggestions_move_with_a_merge_and_back_with_its_undoing(tmp_path):
    chedi, stupa, hall = (TagSpec(path=path) for path in ("Chedi", "Stupa", "Hall"))
    with closing(SqliteDatabase(tmp_path / "catalogue.sqlite")) as database:
        with database.write() as connection:
            edit = collections.create(connection, ADMINISTRATOR, NewCollection(name="c"), "auto")
            space = spaces.ensure(edit, ModelInfo("resnet50", "first", "float32", 2), ready=True)
            arrival = arrivals.Arrival(
                "a.jpg", ImageDetails(tags=[hall]), Picture(), vectors={space.id: np.ones(2)}
            )
            arrivals.record(edit, [arrival] * 3, {space.id: None})
            proposals = [Proposal(1, 1, chedi, 0.9), Proposal(2, 1, hall, 0.8, "remove", chedi)]
            suggestions.offer(
                edit, "neighbours", [*proposals, Proposal(3, 1, stupa, 0.7), Proposal(3, 1, chedi, 0.6)]
            )
        with Catalogue(database).edit(ADMINISTRATOR, "c") as edit:
            change = renaming.rename(edit, Renaming(tags=[chedi], to=stupa)).change
            assert queued(edit) == [(1, "Stupa", None), (2, "Hall", "Stupa"), (3, "Stupa", None)]
        with Catalogue(database).edit(ADMINISTRATOR, "c") as edit:
            assert renaming.undo(edit, change) == 2
            assert queued(edit) == [(1, "Chedi", None), (2, "Hall", "Chedi"), (3, "Stupa", None)]

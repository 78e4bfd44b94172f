import random
from contextlib import closing

import numpy as np

from deeptag.backbones.embedder import ModelInfo
from deeptag.core.collections import NewCollection
from deeptag.core.duplicates import NewDecision
from deeptag.core.images import ImageChange, Picture
from deeptag.core.ingestion import ImageDetails
from deeptag.core.scope import ADMINISTRATOR, Scope
from deeptag.search.duplicates import decisions, records
from deeptag.search.duplicates.findings import IDENTICAL, Finding
from deeptag.search.duplicates.keeping import Reports
from deeptag.search.duplicates.report import report_of
from deeptag.storage import arrivals, collections, image_edits, images, spaces
from deeptag.storage.catalogue import Catalogue
from deeptag.storage.database import SqliteDatabase

CONTENTS = [f"{number:064}" for number in range(24)]


def arrive(edit, chance):
    """A new image, or a new picture for one that is there."""
    space = spaces.ensure(edit, ModelInfo("resnet50", "first", "float32", 2), ready=True)
    picture = Picture(sha256=chance.choice(CONTENTS), width=chance.choice([50, 90]), height=50, byte_size=1)
    details = ImageDetails(external_id=str(chance.randrange(40)))
    arrival = arrivals.Arrival("a.jpg", details, picture, "preview", vectors={space.id: np.ones(2)})
    arrivals.record(edit, [arrival], {space.id: None})


def match(edit, chance):
    start = 4 * chance.randrange(6)
    finding = IDENTICAL if chance.random() < 0.2 else Finding("copy", chance.random())
    pair = chance.sample(CONTENTS[start : start + 4], 2)
    if records.not_yet_matched(edit, pair[0], {pair[1]: finding}):
        records.add_matches(edit, [(*pair, finding)])


def change(edit, chance):
    a, b = chance.sample(images.matching_ids(edit, None), 2)
    if (pairs := report_of(edit, edit).pairs) and chance.random() < 0.8:
        pair = chance.choice(pairs)
        a, b = pair.a.id, pair.b.id
    verdict = chance.choice(["same", "not_duplicate", None])
    chance.choice(
        [
            lambda: arrive(edit, chance),
            lambda: arrive(edit, chance),
            lambda: match(edit, chance),
            lambda: decisions.decide(edit, NewDecision(a=a, b=b, verdict=verdict)),
            lambda: decisions.prefer(edit, a, None),
            lambda: decisions.withdraw_preference(edit, a),
            lambda: image_edits.update(edit, a, ImageChange(restricted=chance.random() < 0.5)),
            lambda: image_edits.delete(edit, b),
        ]
    )()


def test_a_kept_report_follows_arrivals_matches_decisions_restrictions_and_deletions(tmp_path):
    chance, kept = random.Random(0), Reports()
    with closing(SqliteDatabase(tmp_path / "catalogue.sqlite")) as database:
        with database.write() as connection:
            edit = collections.create(connection, ADMINISTRATOR, NewCollection(name="c"), "auto")
            for step in [arrive] * 40 + [match] * 8:
                step(edit, chance)
        catalogue = Catalogue(database)
        for _ in range(80):
            with catalogue.edit(ADMINISTRATOR, "c") as edit:
                change(edit, chance)
            for scope in (ADMINISTRATOR, Scope(holder="visitor", role="read")):
                with catalogue.view(scope, "c") as view:
                    assert kept.of(view, view) == (new := report_of(view, view))
                    assert new.groups

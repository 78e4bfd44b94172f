"""A catalogue of any size around a few hundred real photos.

A grown image has the preview and the class of the photo nearest its vector, but no original. Its place,
photographer, metadata, duplicates and keypoint words are made up.
"""

import hashlib
import random
import shutil
from contextlib import closing

import numpy as np
import sqlalchemy as sa

from benchmarks.search.vectors import PIECE, Grown, unit
from deeptag.core.duplicates import METHOD
from deeptag.core.scope import ADMINISTRATOR
from deeptag.core.tags import TagSpec
from deeptag.imaging.formats import IMAGE_SUFFIXES
from deeptag.search.duplicates import records
from deeptag.search.duplicates.findings import Finding
from deeptag.storage import images, spaces, tables, tags, vectors
from deeptag.storage.backups import CATALOGUE_FILE
from deeptag.storage.catalogue import Catalogue
from deeptag.storage.database import SqliteDatabase
from deeptag.storage.statements import insert_columns, new_ids, now
from tests.processes import run_json

NAME = "grown"
PHOTOS = 300
TOWNS = 1000
YEARS = range(1880, 2020)
MOST_SWEPT = 100_000
"""A larger collection gets no fingerprints, which would double its size."""
_WORDS = 400


def sample(real):
    """The photos to import, and some more to upload."""
    files = sorted(file for file in real.glob("*/*") if file.suffix.lower() in IMAGE_SUFFIXES)
    chosen = random.Random(0).sample(files, PHOTOS + 30)
    return chosen[:PHOTOS], chosen[PHOTOS:]


def import_photos(photos, folder, data):
    for photo in photos:
        (folder / photo.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(photo, folder / photo.parent.name)
    run_json("add", NAME, folder, "--label-folders", "class", "--data", data)
    run_json("duplicates", NAME, "--data", data)


def grow(data, size):
    with closing(SqliteDatabase(data / CATALOGUE_FILE)) as database:
        catalogue = Catalogue(database)
        with catalogue.edit(ADMINISTRATOR, NAME) as edit:
            grower = _Grower(edit)
        for start in range(PHOTOS, size, PIECE):
            with catalogue.edit(ADMINISTRATOR, NAME) as edit:
                grower.add(edit, start, min(PIECE, size - start), swept=size <= MOST_SWEPT)


class _Grower:
    def __init__(self, edit):
        self._chance = np.random.default_rng(0)
        self._space = spaces.ready_space(edit, None)
        self._photos = images.current_pictures(edit, limit=PHOTOS)
        real = np.concatenate([block.vectors for block in vectors.for_index(edit, self._space)])
        self._real, self._length = unit(real), np.linalg.norm(real, axis=1).mean()
        self._grown = Grown(self._real, queries=0)
        classes = dict(edit.connection.execute(sa.select(*tables.image_tags.primary_key)).all())
        self._classes = np.array([classes[photo.image_id] for photo in self._photos])
        self._towns = _defined(edit, "place", (f"Region {n % 20}|Town {n}" for n in range(TOWNS)))
        self._photographers = _defined(edit, "photographer", (f"Photographer {n}" for n in range(30)))

    def add(self, edit, start, count, swept):
        ids = np.array(new_ids(edit.connection, tables.images, count))
        made = self._length * self._grown.piece(start, count)
        nearest = (made @ self._real.T).argmax(axis=1)
        photos = [self._photos[row] for row in nearest]
        digests = [hashlib.sha256(b"%d" % image_id).hexdigest() for image_id in ids]
        self._describe(edit, ids.tolist())
        shared = ("byte_size", "width", "height", "media_type", "preview")
        columns = {name: [getattr(photo, name) for photo in photos] for name in shared}
        columns |= {"image_id": ids.tolist(), "sha256": digests}
        insert_columns(edit.connection, tables.pictures, columns, version=1, original_stored=False)
        vectors.add(edit, self._space.id, [(image_id, 1) for image_id in ids.tolist()], made, None)
        self._tag(edit, ids, self._classes[nearest])
        # A pair for every ten images, in groups of three.
        firsts = [row for row in range(0, count - 2, 20) for _ in range(2)]
        scores = self._chance.uniform(0.5, 1, len(firsts)).tolist()
        records.add_matches(
            edit,
            (
                (digests[row], digests[row + 1 + place % 2], Finding("copy", score))
                for place, (row, score) in enumerate(zip(firsts, scores, strict=True))
            ),
        )
        if swept:
            self._mark_swept(edit, ids.tolist(), digests, photos)

    def _describe(self, edit, ids):
        """One image in twenty is restricted."""
        years = self._chance.integers(YEARS.start, YEARS.stop, len(ids)).tolist()
        provinces = [f"Province {n}" for n in self._chance.integers(77, size=len(ids))]
        columns = {
            "id": ids,
            "filename": [f"scan-{image_id:07}.jpg" for image_id in ids],
            "external_id": [f"INV.{image_id}" for image_id in ids],
            "metadata": [{"year": y, "province": p} for y, p in zip(years, provinces, strict=True)],
            "restricted": (self._chance.random(len(ids)) < 0.05).tolist(),
        }
        connection = edit.connection
        insert_columns(connection, tables.images, columns, collection_id=edit.id, version=1, created_at=now())
        dated = {"image_id": ids, "text": list(map(str, years)), "number": years}
        insert_columns(connection, tables.metadata_values, dated, key="year")
        insert_columns(
            connection, tables.metadata_values, {"image_id": ids, "text": provinces}, key="province"
        )
        shown = {"image_id": ids, "name": [f"Object {image_id // 4}" for image_id in ids]}
        insert_columns(connection, tables.image_objects, shown)

    def _tag(self, edit, ids, classes):
        """One class in fifty is drawn at random, and one in ten is missing. Towns follow Zipf's law."""
        chance, count = self._chance, len(ids)
        classes = np.where(chance.random(count) < 0.02, chance.permutation(classes), classes)
        shares = 1 / np.arange(1, TOWNS + 1)
        given = [
            np.where(chance.random(count) < 0.1, 0, classes),
            chance.choice(self._towns, count, p=shares / shares.sum()),
            chance.choice(self._photographers, count),
        ]
        tag_ids = np.column_stack(given).ravel()
        links = {"image_id": ids.repeat(3)[tag_ids > 0].tolist(), "tag_id": tag_ids[tag_ids > 0].tolist()}
        by = edit.scope.holder
        insert_columns(edit.connection, tables.image_tags, links, given_by=by)
        insert_columns(
            edit.connection, tables.tag_edits, links, change=edit.change, added=True, by=by, at=now()
        )

    def _mark_swept(self, edit, ids, digests, photos):
        real = records.fingerprints_of(edit, {photo.content for photo in photos})
        words = np.sort(self._chance.integers(2**25, size=(len(ids), _WORDS), dtype=np.uint32))
        columns = {
            "sha256": digests,
            "blob": [real[photo.content].blob for photo in photos],
            "words": [row.tobytes() for row in words],
        }
        insert_columns(edit.connection, tables.fingerprints, columns, method=METHOD)
        marks = {"against_id": edit.id, "version": 1, "method": METHOD}
        insert_columns(edit.connection, tables.swept, {"image_id": ids}, **marks)


def _defined(edit, facet, paths):
    return np.array(
        list(tags.defined_all(edit, (TagSpec(path=path, facet=facet) for path in paths)).values())
    )

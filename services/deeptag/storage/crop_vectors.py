"""The vectors of boxes, and of whole pictures under a backbone that their collection does not have."""

from collections.abc import Collection, Mapping
from dataclasses import astuple
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from deeptag.core.arrays import Vectors
from deeptag.core.box import Box
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.statements import among, batches, upsert_all
from deeptag.storage.tables import images
from deeptag.storage.tables.classifiers import crop_vectors
from deeptag.storage.vectors import STORED_AS


class Crop(NamedTuple):
    image_id: int
    version: int
    box: Box | None = None
    """The whole picture if None."""


def box_text(box: Box | None) -> str:
    return ",".join(map(str, astuple(box))) if box else ""


def box_from(text: str) -> Box | None:
    return Box(*map(int, text.split(","))) if text else None


def cached(view: View, revision: str, crops: Collection[Crop]) -> dict[Crop, Vectors]:
    query = sa.select(crop_vectors).join(images).where(view.visible, crop_vectors.c.revision == revision)
    found = {
        Crop(row.image_id, row.version, box_from(row.box)): np.frombuffer(row.data, STORED_AS)
        for batch in batches({crop.image_id for crop in crops})
        for row in view.connection.execute(query.where(among(images.c.id, batch)))
    }
    return {crop: found[crop] for crop in crops if crop in found}


def keep(edit: Edit, revision: str, made: Mapping[Crop, Vectors]) -> None:
    wanted = among(images.c.id, {crop.image_id for crop in made})
    existing = set(edit.connection.scalars(sa.select(images.c.id).where(edit.visible, wanted)))
    rows = [
        crop._asdict()
        | {"box": box_text(crop.box), "revision": revision, "data": vector.astype(STORED_AS).tobytes()}
        for crop, vector in made.items()
        if crop.image_id in existing
    ]
    upsert_all(edit.connection, crop_vectors, rows)

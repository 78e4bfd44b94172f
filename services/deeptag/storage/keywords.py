"""Keeping an image's tags in step with the keywords of its file, without overruling a person."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from deeptag.core.keywords import GIVER, Keywords, merged
from deeptag.core.tags import TagSpec
from deeptag.storage import tables, tags
from deeptag.storage.catalogue import Edit
from deeptag.storage.statements import among, upsert_all
from deeptag.storage.tables import image_tags, images, tag_edits
from deeptag.storage.tables.vocabularies import file_keywords

_LISTS = ("paths", "flat", "legacy")

_Stored = dict[str, list[str]] | None
_Keyword = tuple[int, str]
"""An image id and a folded path."""


@dataclass(frozen=True)
class Reading:
    """A part that is None was not read this time, and stays as it is stored."""

    image_id: int
    embedded: Keywords | None = None
    sidecars: Keywords | None = None
    sidecar_stamp: str | None = None

    @property
    def faults(self) -> list[str]:
        return [fault for part in (self.embedded, self.sidecars) if part for fault in part.faults]


def record(edit: Edit, readings: Sequence[Reading]) -> None:
    """New keywords become tags. One that has left a sidecar is taken away, if it was the file that gave it."""
    if not readings:
        return
    query = sa.select(images.c.id, file_keywords).select_from(images.outerjoin(file_keywords))
    query = query.where(edit.visible, among(images.c.id, (reading.image_id for reading in readings)))
    stored = {row.id: row for row in edit.connection.execute(query)}
    rows, offered, withdrawn = [], dict[_Keyword, str](), set[_Keyword]()
    for reading in {reading.image_id: reading for reading in readings if reading.image_id in stored}.values():
        old = stored[reading.image_id]
        row = _updated(old, reading)
        if any(value != old._mapping[name] for name, value in row.items()):
            rows.append(row)
            offered |= _keywords(old.id, row["embedded"], row["sidecars"])
            if old.image_id and old.sidecars != row["sidecars"]:
                withdrawn.update(_keywords(old.id, row["embedded"], old.sidecars))
    upsert_all(edit.connection, file_keywords, rows)
    _retag(edit, offered, withdrawn - offered.keys())


def _updated(old: Any, reading: Reading) -> dict[str, Any]:
    embedded = old.embedded if reading.embedded is None else _as_stored(reading.embedded)
    sidecars, stamp = old.sidecars, old.sidecar_stamp
    if reading.sidecars and reading.sidecars.faults:
        # What is missing from a damaged sidecar was not removed by anyone. Without a stamp it is tried again.
        sidecars, stamp = _as_stored(reading.sidecars, old.sidecars), None
    elif reading.sidecars:
        sidecars, stamp = _as_stored(reading.sidecars), reading.sidecar_stamp
    return {"image_id": old.id, "embedded": embedded, "sidecars": sidecars, "sidecar_stamp": stamp}


def _as_stored(keywords: Keywords, beside: _Stored = None) -> _Stored:
    lists = {name: [*(beside or {}).get(name, ()), *getattr(keywords, name)] for name in _LISTS}
    return {name: list(dict.fromkeys(words)) for name, words in lists.items() if words}


def _keywords(image_id: int, *parts: Any) -> dict[_Keyword, str]:
    paths = merged(Keywords.model_construct(**part) for part in parts if part)
    return {(image_id, tags.folded_path(path)): path for path in paths}


def _retag(edit: Edit, offered: dict[_Keyword, str], withdrawn: set[_Keyword]) -> None:
    # In any facet: keywords have none, and an exported tag must not come back as a second one.
    settled = _linked(edit, tag_edits, offered, tag_edits.c.by != GIVER)
    specs = {path: TagSpec.model_construct(path=path) for path in offered.values()}
    wanted = [(keyword[0], specs[path]) for keyword, path in offered.items() if keyword not in settled]
    ids = tags.defined_all(edit, (spec for _, spec in wanted))
    ours = _linked(edit, image_tags, withdrawn, image_tags.c.given_by == GIVER)
    tags.relink(
        edit,
        add={(image_id, ids[spec]) for image_id, spec in wanted},
        remove=[(keyword[0], ours[keyword]) for keyword in withdrawn & ours.keys()],
        by=GIVER,
    )


def _linked(
    edit: Edit, table: sa.Table, keywords: Iterable[_Keyword], condition: sa.ColumnElement[bool]
) -> dict[_Keyword, int]:
    if not (image_ids := {image_id for image_id, _ in keywords}):
        return {}
    query = sa.select(table.c.image_id, tables.tags.c.folded_path, table.c.tag_id).join(tables.tags)
    rows = edit.connection.execute(query.where(among(table.c.image_id, image_ids), condition))
    return {(image_id, path): tag_id for image_id, path, tag_id in rows}

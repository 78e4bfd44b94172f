"""Images, tags and boxes as tables that a sheet import reads back."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import astuple, dataclass
from typing import Any

import sqlalchemy as sa

from deeptag.core.fields import composed
from deeptag.core.filters import Filter
from deeptag.core.images import Image
from deeptag.core.sheets import column_key
from deeptag.core.spreadsheets import Cell, Table
from deeptag.core.tags import Tag
from deeptag.ingestion.sheets import mapping
from deeptag.ingestion.sheets.entries import cell_of
from deeptag.storage import filtering, images, regions, tables
from deeptag.storage.catalogue import View
from deeptag.storage.statements import among, batches

_PAGE = 1_000
_OWN_COLUMNS = 400
_WHICH = ("id", "filename", "external_id", "sha256")
_FIXED = (*_WHICH, "source", "width", "height")


@dataclass(frozen=True)
class Selection:
    """Read a page at a time, so that a slow download holds no transaction open."""

    view: Callable[[], AbstractContextManager[View]]
    wanted: Filter

    def pages(self) -> Iterator[list[Image]]:
        with self.view() as view:
            image_ids = images.matching_ids(view, self.wanted)
        for batch in batches(image_ids, _PAGE):
            with self.view() as view:
                found = images.by_ids(view, batch)
            yield [found[image_id] for image_id in batch if image_id in found]

    def images(self) -> Iterator[Image]:
        return (image for page in self.pages() for image in page)


def images_table(selection: Selection) -> Table:
    with selection.view() as view:
        selected = filtering.matching(view, selection.wanted)
        facets, keys = _facets(view, selected), _keys(view, selected)

    def row(image: Image) -> list[Cell]:
        grouped: dict[str | None, list[Any]] = {facet: [] for facet in (None, *facets)}
        for tag in image.tags:
            column = tag.facet if tag.facet in grouped else None
            grouped[column].append(_written(tag, column))
        own = {
            key: value
            for key, value in image.metadata.items()
            if key in keys and (_is_text(value) or not keys[key])
        }
        rest = {key: value for key, value in image.metadata.items() if key not in own}
        return [
            *(getattr(image, name) for name in _FIXED),
            "yes" if image.restricted else "no",
            *map(cell_of, (image.objects, *grouped.values())),
            *(
                None if key not in own else own[key] if is_text else _json(own[key])
                for key, is_text in keys.items()
            ),
            _json(rest) if rest else None,
        ]

    described = (*(f"tags:{facet}" for facet in facets), *map(_heading, keys, keys.values()))
    return Table(
        (*_FIXED, "restricted", "objects", "tags", *described, mapping.REMAINDER),
        map(row, selection.images()),
    )


def tags_table(selection: Selection) -> Table:
    fields = ("path", "name", *mapping.TAG_DETAILS, "given_by")
    rows = (
        [*(getattr(image, name) for name in _WHICH), *(getattr(tag, name) for name in fields)]
        for image in selection.images()
        for tag in image.tags
    )
    return Table((*_WHICH, "tag", *fields[1:]), rows)


def boxes_table(selection: Selection) -> Table:
    def rows() -> Iterator[list[Cell]]:
        for page in selection.pages():
            by_id = {image.id: image for image in page}
            with selection.view() as view:
                drawn = regions.current(view, among(tables.images.c.id, by_id))
            for region in drawn:
                which = [getattr(by_id[region.image_id], name) for name in (*_WHICH, *mapping.FRAME)]
                yield [
                    *which,
                    *astuple(region.box),
                    cell_of([_written(tag, None) for tag in region.tags]),
                    region.by,
                ]

    return Table((*_WHICH, *mapping.FRAME, *mapping.CORNER, *mapping.SIDES, "tags", "given_by"), rows())


def _facets(view: View, selected: sa.ColumnElement[bool]) -> list[str]:
    used = sa.select(tables.image_tags.c.tag_id).join(tables.images).where(selected)
    query = sa.select(tables.tags.c.facet).distinct().where(tables.tags.c.id.in_(used))
    return _fit_for_headings(sorted(filter(None, view.connection.scalars(query))))


def _keys(view: View, selected: sa.ColumnElement[bool]) -> dict[str, bool]:
    """Each metadata key that gets a column, and whether all its values are plain text."""
    is_text: dict[str, bool] = {}
    query = sa.select(tables.images.c.metadata).where(selected).order_by(tables.images.c.id)
    for metadata in view.connection.scalars(query.execution_options(yield_per=_PAGE)):
        for key, value in metadata.items():
            is_text[key] = is_text.get(key, True) and _is_text(value)
    return {key: is_text[key] for key in _fit_for_headings(list(is_text))}


def _fit_for_headings(names: list[str]) -> list[str]:
    """Those that would be read back as they are written."""
    spellings = Counter(map(column_key, names))
    fit = (name for name in names if _is_text(name) and name == " ".join(name.split()))
    return [name for name in fit if spellings[column_key(name)] == 1][:_OWN_COLUMNS]


def _heading(key: str, is_text: bool) -> str:
    has_a_meaning = (
        ":" in key or {column_key(key), re.sub(r"\(?\d+\)?$", "", column_key(key))} & mapping.HEADINGS
    )
    return f"json:{key}" if not is_text else f"metadata:{key}" if has_a_meaning else key


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value) and value == composed(value).strip()


def _json(value: Any) -> Cell:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    readable = json.dumps(value, ensure_ascii=False)
    return readable if readable == composed(readable) else json.dumps(value)


def _written(tag: Tag, facet: str | None) -> Any:
    """Its path, unless there is more to it than that and the column's facet."""
    if tag.facet == facet and tag.level is tag.language is tag.uri is None:
        return tag.path
    return tag.model_dump(include={"path", *mapping.TAG_DETAILS}, exclude_none=True)

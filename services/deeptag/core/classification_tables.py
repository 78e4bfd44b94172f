"""Reading labels from a CSV or XLSX table."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import ValidationError

from deeptag.core.classification_requests import LABEL_ROWS, LabelRow
from deeptag.core.errors import InvalidInput, TooLarge
from deeptag.core.fields import explained
from deeptag.core.sheets import Sheet, open_sheet
from deeptag.core.sources import printable

_FILENAME = ("path", "filepath", "filename", "file", "image", "image name", "image path")
_LABEL = ("label", "labels", "class", "category", "tag", "tags")
_KEYS = (*_FILENAME, "external_id", "image_id", "id")


def read_label_table(
    path: Path,
    label_column: str | None = None,
    fields: Sequence[str] = (),
    encoding: str | None = None,
    filename: str | None = None,
) -> list[LabelRow]:
    """Several labels of an image stand in rows of their own, or in one cell with `;` between them."""
    name, headings = printable(filename or path.name), [label_column] if label_column else _LABEL
    rows = []
    with open_sheet(path, name, [*_KEYS, *headings], encoding=encoding) as sheet:
        keys = _key_columns(sheet, name)
        label = sheet.place(*headings)
        if label is None and not label_column and len(sheet.header) == 2 and len(keys) == 1:
            (label,) = {0, 1} - set(keys.values())
        if label is None:
            raise InvalidInput(f"{name}: there is no column '{headings[0]}' among {', '.join(sheet.header)}")
        extra = {field: place for field in fields if (place := sheet.place(field)) is not None}
        for row in _rows(sheet, name, keys, label, extra):
            rows.append(row)
            if len(rows) > LABEL_ROWS:
                raise TooLarge(f"{name}: a table gives at most {LABEL_ROWS:,} labels")
    if not rows:
        raise InvalidInput(f"{name}: no row has a label")
    return rows


def _key_columns(sheet: Sheet, name: str) -> dict[str, int]:
    """A column `id` may hold anyone's numbers, so it is ours only beside a filename that confirms it."""
    filename = sheet.place(*_FILENAME)
    places = {
        "filename": filename,
        "external_id": sheet.place("external_id", *["id"] * (filename is None)),
        "image_id": sheet.place("image_id", *["id"] * (filename is not None)),
    }
    keys = {key: place for key, place in places.items() if place is not None}
    if not keys:
        raise InvalidInput(
            f"{name}: it needs a column filename, external_id or image_id, and has {', '.join(sheet.header)}"
        )
    return keys


def _rows(
    sheet: Sheet, name: str, keys: dict[str, int], label: int, extra: dict[str, int]
) -> Iterator[LabelRow]:
    for row in sheet.rows:
        if row.fault:
            raise InvalidInput(f"{name}: row {row.number}: {row.fault}")
        image, fields = (
            {key: row.cells[at] for key, at in places.items() if row.cells[at]} for places in (keys, extra)
        )
        if "filename" in image and not re.fullmatch("[1-9][0-9]{0,14}", image.get("image_id", "")):
            image.pop("image_id", None)
        try:
            for text in filter(None, (" ".join(part.split()) for part in row.cells[label].split(";"))):
                yield LabelRow.model_validate(image | {"label": text, "fields": fields})
        except ValidationError as error:
            raise InvalidInput(f"{name}: row {row.number}: {explained(error.errors())}") from None

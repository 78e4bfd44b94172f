"""Writing tables: CSV that Excel opens with the right characters and in which text stays text, and JSON Lines."""

import codecs
import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Cell = str | int | float | None
TableFormat = Literal["csv", "jsonl"]

_CHUNK = 2**16
# Text that already begins with the guard gets another, so that reading can take exactly one away.
_LIKE_A_FORMULA = re.compile(r"'* *[-=+@\t\r\n]")
_TEXT_FORMULA = re.compile(r'="([^"]*)"')


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Iterable[Sequence[Cell]]

    def chunks(self, form: TableFormat) -> Iterator[bytes]:
        if form == "csv":
            return csv_chunks(self.header, self.rows)
        records = (dict(zip(self.header, row, strict=True)) for row in self.rows)
        return line_chunks(json.dumps(record, ensure_ascii=False) for record in records)


def csv_chunks(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> Iterator[bytes]:
    yield codecs.BOM_UTF8
    buffer = io.StringIO()
    writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_inert, header))
    for row in rows:
        writer.writerow(map(_inert, row))
        if buffer.tell() > _CHUNK:
            yield _drained(buffer)
    yield _drained(buffer)


def line_chunks(documents: Iterable[str]) -> Iterator[bytes]:
    """JSON Lines. Unicode's own line breaks are escaped, since many readers split at them."""
    buffer = io.StringIO()
    for document in documents:
        buffer.write(re.sub("[\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", document) + "\n")
        if buffer.tell() > _CHUNK:
            yield _drained(buffer)
    yield _drained(buffer)


def unguarded(cell: str) -> str:
    """The text of a cell that was kept from being a formula, or from being a number by `="007"`."""
    if cell.startswith("'") and _LIKE_A_FORMULA.match(cell):
        return cell[1:]
    return text[1] if cell.startswith("=") and (text := _TEXT_FORMULA.fullmatch(cell)) else cell


def _inert(cell: Cell) -> Cell:
    return f"'{cell}" if isinstance(cell, str) and _LIKE_A_FORMULA.match(cell) else cell


def _drained(buffer: io.StringIO) -> bytes:
    text = buffer.getvalue()
    buffer.seek(0)
    buffer.truncate()
    return text.encode()


def table_format(target: str | Path) -> TableFormat:
    return "jsonl" if Path(target).suffix.lower() == ".jsonl" else "csv"

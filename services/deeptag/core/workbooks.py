"""An XLSX worksheet as the text that its cells show."""

import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

import openpyxl

from deeptag.core.errors import DeepTagError, InvalidInput, TooLarge

UNPACKED_BYTES = 2**30
CELLS = 100_000_000

# Real workbooks pack about tenfold. Small ones may pack better, and do no harm.
_PACKING = 100
_HARMLESS_BYTES = 16 * 2**20
_FIXED_DIGITS = re.compile(r"(0+)(?:\.(0+))?")

warnings.filterwarnings("ignore", module="openpyxl")


def worksheet_lines(
    path: Path, name: str | None, is_table: Callable[[Iterator[list[str]]], bool]
) -> Iterator[list[str]]:
    """Of the named worksheet; or else of the first that is not hidden and, if any is, is a table."""
    try:
        _check_size(path)
        with (
            path.open("rb") as file,
            closing(openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)) as book,
        ):
            if name is not None:
                yield from _lines(_named(book.worksheets, name))
                return
            shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            yield from _lines(next((sheet for sheet in shown if is_table(_lines(sheet))), shown[0]))
    except DeepTagError:
        raise
    except Exception as error:
        # openpyxl has no error of its own: a damaged part raises whatever its parser meets.
        raise InvalidInput(f"it is not an .xlsx workbook, or is damaged ({str(error)[:200]})") from None


def _check_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(entry.file_size for entry in archive.infolist())
    if unpacked > min(UNPACKED_BYTES, max(_HARMLESS_BYTES, _PACKING * path.stat().st_size)):
        raise TooLarge(
            f"a workbook may unpack to at most {UNPACKED_BYTES // 2**20:,} MiB and {_PACKING} times its size"
        )


def _named(sheets: list[Any], name: str) -> Any:
    for sheet in sheets:
        if sheet.title.casefold() == name.casefold():
            return sheet
    raise InvalidInput(f"it has no worksheet '{name}', only: {', '.join(sheet.title for sheet in sheets)}")


def _lines(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs state them wrongly, and rows would be lost.
    cells = 0
    for row in sheet.iter_rows():
        cells += len(row)
        if cells > CELLS:
            raise TooLarge(f"a worksheet may have at most {CELLS:,} cells")
        yield [_shown(cell) for cell in row]


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, date | time):
        return value.isoformat()
    return _number(value, cell.number_format) if isinstance(value, int | float) else str(value)


def _number(value: float, style: str | None) -> str:
    """With the zeros that its format adds, as in 00042 and 1985.20, but never rounded by it."""
    plain = str(value) if isinstance(value, int) else f"{value:.15g}"
    digits = _FIXED_DIGITS.fullmatch(style or "")
    if not digits or value < 0 or "e" in plain:
        return plain
    whole, _, fraction = plain.partition(".")
    fraction = fraction.ljust(len(digits[2] or ""), "0")
    return whole.zfill(len(digits[1])) + (f".{fraction}" if fraction else "")

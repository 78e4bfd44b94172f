"""Reading the tables that people bring: CSV with any separator, and XLSX."""

import csv
import itertools
import json
import re
import statistics
from collections import Counter
from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from deeptag.core.errors import InvalidInput, TooLarge, naming
from deeptag.core.fields import composed
from deeptag.core.spreadsheets import unguarded

FILE_BYTES = 512 * 2**20
ROWS = 2_000_000
COLUMNS = 1_000

_SEPARATORS = ",;\t|"
_ROWS_SAMPLED = 50
_SAMPLE_LENGTH = 2**18
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"

csv.field_size_limit(2**20)

_Line = tuple[int, list[str]]


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    """As a spreadsheet program counts them, from 1."""
    cells: list[str]
    """One for each column; empty where there is no value."""
    fault: str | None = None
    """Why its cells cannot be trusted to lie under their headings."""


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    """No two have the same `column_key`."""
    rows: Iterator[Row]
    """Those that are not empty; read once, while the sheet is open."""

    def place(self, *names: str) -> int | None:
        """The column of the first of these names that the sheet has."""
        keys = [column_key(name) for name in self.header]
        return next((keys.index(key) for key in map(column_key, names) if key in keys), None)


def column_key(name: str) -> str:
    """`File Name`, `file_name` and `filename` are one heading."""
    return re.sub(r"[\s_-]+", "", composed(name).casefold())


@contextmanager
def open_sheet(
    path: Path,
    filename: str,
    expected: Collection[str] = (),
    *,
    encoding: str | None = None,
    worksheet: str | None = None,
) -> Iterator[Sheet]:
    """`expected` are headings that it may have: they tell the header from titles and notes above it.

    Cells are text, trimmed and composed. Errors name the file, also those that arise while rows are read.
    """
    if path.stat().st_size > FILE_BYTES:
        raise TooLarge(f"{filename}: a table may have at most {FILE_BYTES // 2**20} MiB")
    keys = set(map(column_key, expected))
    source = _numbered(filename, _lines_of(path, keys, encoding, worksheet))
    try:
        lines = _filled(source)
        sample = list(itertools.islice(lines, _ROWS_SAMPLED))
        if not sample:
            raise InvalidInput(f"{filename}: the table is empty")
        _, place = _best_header(sample, keys)
        header = _named(sample[place][1])
        if len(header) > COLUMNS:
            raise TooLarge(f"{filename}: a table may have at most {COLUMNS:,} columns")
        yield Sheet(header, (_row(line, len(header)) for line in itertools.chain(sample[place + 1 :], lines)))
    finally:
        source.close()


def _numbered(filename: str, lines: Iterator[list[str]]) -> Generator[_Line, None, None]:
    with naming(filename):
        for line in enumerate(lines, 1):
            if line[0] > ROWS:
                raise TooLarge(f"a table may have at most {ROWS:,} rows")
            yield line


def _lines_of(path: Path, keys: set[str], encoding: str | None, worksheet: str | None) -> Iterator[list[str]]:
    with path.open("rb") as file:
        start = file.read(4)
    if start == _OLD_EXCEL:
        raise InvalidInput("it is an .xls workbook, or locked with a password; save it as .xlsx or CSV")
    if start != b"PK\x03\x04":
        yield from _text_lines(path, keys, encoding or json.detect_encoding(start))
        return
    from deeptag.core.workbooks import worksheet_lines

    yield from worksheet_lines(path, worksheet, lambda lines: bool(_rank(lines, keys)[0]))


def _text_lines(path: Path, keys: set[str], encoding: str) -> Iterator[list[str]]:
    done = 0
    try:
        # Python knows every Windows code page as cp874 and so on, but not all of them by Windows' name.
        with path.open(encoding=encoding.lower().replace("windows-", "cp"), newline="") as file:
            sample = file.readlines(_SAMPLE_LENGTH)
            if declared := re.fullmatch(r'\ufeff?"?sep=(.)"?\s*', "".join(sample[:1])):
                sample[0] = "\n"
            separator = declared[1] if declared else _separator(sample, keys)
            text = itertools.chain(sample, file)
            # Strict, or a quotation mark that is never closed would swallow the rows after it.
            for cells in csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True):
                yield cells
                done += 1
    except csv.Error as error:
        raise InvalidInput(f"row {done + 1} has a stray quotation mark, or is not CSV ({error})") from None
    except UnicodeDecodeError as error:
        near = error.object[max(0, error.start - 20) : error.end + 20].decode("ascii", "replace")
        raise InvalidInput(
            f"it is not {encoding.removesuffix('-sig').upper()} text, near {near!r}; save it as 'CSV UTF-8' "
            "or .xlsx, or name its encoding, such as windows-1252 (Western) or windows-874 (Thai)"
        ) from None
    except (LookupError, ValueError):
        raise InvalidInput(f"it cannot be read in the encoding '{encoding}'") from None


def _separator(sample: list[str], keys: set[str]) -> str:
    return max(_SEPARATORS, key=lambda one: _rank(csv.reader(sample, delimiter=one), keys))


def _rank(cells: Iterable[list[str]], keys: set[str]) -> tuple[int, int]:
    """How much the start of these lines looks like a table."""
    sample = list(_filled(enumerate(itertools.islice(cells, _ROWS_SAMPLED))))
    return _best_header(sample, keys)[0] if sample else (0, 0)


def _best_header(sample: list[_Line], keys: set[str]) -> tuple[tuple[int, int], int]:
    """Its rank, and its place: the widest row with an expected heading, or else the first as wide as the table."""
    widths = [len(set(cells) - {""}) for _, cells in sample]
    usual = statistics.median_high(widths[len(widths) // 2 :])
    ranks = [
        (0, min(width, usual)) if keys.isdisjoint(map(column_key, cells)) else (1, width)
        for (_, cells), width in zip(sample, widths, strict=True)
    ]
    return max(ranks), ranks.index(max(ranks))


def _filled(lines: Iterable[_Line]) -> Iterator[_Line]:
    for number, raw in lines:
        cells = [cell and _tidy(cell) for cell in raw]
        while cells and not cells[-1]:
            cells.pop()
        # A table that was copied out of a chat or a README brings its code fence along.
        if cells and not (len(cells) == 1 and cells[0].startswith("```")):
            yield number, cells


def _tidy(cell: str) -> str:
    return composed(unguarded(cell.replace("\x00", "").lstrip("\ufeff").strip()))


def _named(cells: list[str]) -> list[str]:
    names, seen = [], Counter[str]()
    for place, cell in enumerate(cells, 1):
        name = " ".join(cell.split()) or f"column {place}"
        seen[key := column_key(name)] += 1
        names.append(name if seen[key] == 1 else f"{name} ({seen[key]})")
    return names


def _row(line: _Line, width: int) -> Row:
    number, cells = line
    if len(cells) > width:
        fault = f"it has a value in column {len(cells)}, but only {width} columns have a heading"
        return Row(number, cells[:width], fault)
    return Row(number, cells + [""] * (width - len(cells)))

"""Results go to standard output, as text or JSON; notes and progress go to standard error."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

import click
from pydantic_core import to_json
from tqdm import tqdm

from deeptag.core.errors import DeepTagError
from deeptag.core.ingestion import Failure

# A file's name must not be able to move the cursor or recolour the terminal.
_CONTROLS = {code: repr(chr(code))[1:-1] for code in (*range(0x20), *range(0x7F, 0xA0))}


class Output:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.exit_status = 0
        self._answered = False

    def result(self, document: Any, lines: Iterable[str]) -> None:
        """`lines` is read only if text is wanted."""
        self._answered = True
        if self.as_json:
            click.echo(to_json(document))
        else:
            self.say(lines)

    def listing(self, items: Sequence[object], lines: Iterable[str]) -> None:
        self.result({"items": items}, lines)

    def say(self, lines: Iterable[str]) -> None:
        """Text for a person, which makes way for the JSON document if one is wanted."""
        for line in lines:
            click.echo(line.translate(_CONTROLS), err=self.as_json)

    def note(self, message: str) -> None:
        click.echo(message.translate(_CONTROLS), err=True)

    def failures(self, failed: Iterable[Failure]) -> None:
        for failure in failed:
            self.note(f"Failed: {failure.path or failure.filename}: {failure.reason}")
            self.exit_status = 1

    def error(self, error: DeepTagError) -> None:
        self.note("; ".join([f"Error: {error}", *getattr(error, "__notes__", ())]))
        if not self._answered:
            self.result(
                {"error": {"kind": error.kind, "detail": str(error).encode(errors="replace").decode()}}, ()
            )

    def progress(self, action: str, unit: str, total: int | None = None) -> "tqdm[Any]":
        """Shown only once the work has taken a moment; seldom redrawn in a log."""
        interval = 0.1 if sys.stderr.isatty() else 2
        return tqdm(
            desc=action,
            unit=f" {unit}",
            total=total,
            delay=0.5,
            mininterval=interval,
            miniters=0,
            dynamic_ncols=True,
        )


def table(header: Sequence[str], rows: Iterable[Sequence[object]], *, empty: str) -> Iterable[str]:
    cells = [["" if cell is None else str(cell) for cell in row] for row in rows]
    if not cells:
        yield empty
        return
    widths = [max(map(len, column)) for column in zip(header, *cells, strict=True)]
    for row in (header, *cells):
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"

"""Joining a spreadsheet's rows to images."""

from pydantic import Field

from deeptag.core import sheets
from deeptag.core.fields import Record, Request, Text

IMPORT_SHEET = "import-sheet"
ERRORS_LISTED = 10_000


class SheetOptions(Request):
    mapping: dict[Text, Text | list[Text]] = Field(default={}, max_length=sheets.COLUMNS)
    """By heading: its role or roles. The other columns' roles are inferred."""
    dry_run: bool = False
    fetch: bool = True
    separator: Text = ";"
    """Between the tags, or the objects, in one cell."""
    encoding: Text | None = None
    worksheet: Text | None = None


class SheetImport(SheetOptions):
    filename: str
    digest: str


class RowError(Record):
    row: int
    """As a spreadsheet program counts them."""
    reason: str


class SheetResult(Record):
    """In a dry run, what would happen; images that would be fetched count only in `fetched`."""

    dry_run: bool
    mapping: dict[str, list[str]]
    """The roles of every column, as given or inferred."""
    rows: int
    images: int = 0
    """Those that rows were joined to."""
    updated: int = 0
    """Those whose metadata, objects, external id or restriction changed."""
    fetched: int = 0
    tags_added: int = 0
    boxes: int = 0
    change: int | None = None
    """The number by which to undo the tags."""
    failed_rows: int = 0
    errors: list[RowError] = []
    """Of the first 10,000 rows that failed."""
    warnings: list[RowError] = []
    """Fetched pictures, some of whose keywords could not be read."""

    def fail(self, row: int, reason: object) -> None:
        self.failed_rows += 1
        if len(self.errors) < ERRORS_LISTED:
            self.errors.append(RowError(row=row, reason=str(reason)))

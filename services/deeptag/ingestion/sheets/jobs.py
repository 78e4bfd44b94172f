from functools import partial

from deeptag.core.sheet_imports import IMPORT_SHEET, SheetImport
from deeptag.ingestion.sheets.importing import import_sheet
from deeptag.ingestion.tools import Tools
from deeptag.jobs.running import JobRunner


def handle_jobs(runner: JobRunner, tools: Tools) -> None:
    runner.handle(IMPORT_SHEET, SheetImport, partial(import_sheet, tools))

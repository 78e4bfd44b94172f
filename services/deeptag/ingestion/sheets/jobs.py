from functools import partial

from deeptag.core.sheet_imports import IMPORT_SHEET, SheetImport
from deeptag.core.vocabularies import LOAD_VOCABULARY, VocabularyLoad
from deeptag.ingestion.sheets.importing import import_sheet
from deeptag.ingestion.tools import Tools
from deeptag.ingestion.vocabularies.loading import load_vocabulary
from deeptag.jobs.running import JobRunner


def handle_jobs(runner: JobRunner, tools: Tools) -> None:
    runner.handle(IMPORT_SHEET, SheetImport, partial(import_sheet, tools))
    runner.handle(LOAD_VOCABULARY, VocabularyLoad, partial(load_vocabulary, tools))

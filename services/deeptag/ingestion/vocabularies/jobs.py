from functools import partial

from deeptag.core.vocabularies import LOAD_VOCABULARY, VocabularyLoad
from deeptag.ingestion.tools import Tools
from deeptag.ingestion.vocabularies.loading import load_vocabulary
from deeptag.jobs.running import JobRunner


def handle_jobs(runner: JobRunner, tools: Tools) -> None:
    runner.handle(LOAD_VOCABULARY, VocabularyLoad, partial(load_vocabulary, tools))

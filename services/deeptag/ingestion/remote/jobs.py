from functools import partial

from deeptag.core import fetching
from deeptag.ingestion.remote.url_import import import_urls
from deeptag.ingestion.tools import Tools
from deeptag.jobs.running import JobRunner


def handle_jobs(runner: JobRunner, tools: Tools) -> None:
    runner.handle(fetching.URL_IMPORT, fetching.UrlImport, partial(import_urls, tools))

from functools import partial

from deeptag.core import fetching
from deeptag.ingestion.remote.commons.importing import import_commons
from deeptag.ingestion.remote.iiif.importing import import_iiif
from deeptag.ingestion.remote.rescans import start_due_rescans
from deeptag.ingestion.remote.url_import import import_urls
from deeptag.ingestion.remote.webhooks.noticing import Noticer
from deeptag.ingestion.remote.webhooks.sending import Sender
from deeptag.ingestion.tools import Tools
from deeptag.jobs.running import JobRunner
from deeptag.storage import webhooks

_POLL_SECONDS = 1
_TIDY_SECONDS = 3600


def handle_jobs(runner: JobRunner, tools: Tools) -> None:
    def forget_old_deliveries() -> None:
        with tools.catalogue.database.write() as connection:
            webhooks.forget_old(connection)

    runner.handle(fetching.URL_IMPORT, fetching.UrlImport, partial(import_urls, tools))
    runner.handle(fetching.IIIF_IMPORT, fetching.IiifImport, partial(import_iiif, tools))
    runner.handle(fetching.UPLOADED_IIIF_IMPORT, fetching.UploadedIiif, partial(import_iiif, tools))
    runner.handle(fetching.COMMONS_IMPORT, fetching.CommonsImport, partial(import_commons, tools))
    tools.every(_POLL_SECONDS, Noticer(tools.catalogue, tools.duplicate_pairs).look)
    tools.every(_POLL_SECONDS, Sender(tools.settings, tools.catalogue).send_due)
    tools.every(_POLL_SECONDS, partial(start_due_rescans, tools))
    tools.every(_TIDY_SECONDS, forget_old_deliveries)

"""The job that imports a list of URLs."""

from deeptag.core.fetching import UrlEntry, UrlImport
from deeptag.core.ingestion import ImageDetails, ImportResult
from deeptag.core.sources import base_name
from deeptag.ingestion.remote.importer import RemoteImage, RemoteImporter
from deeptag.ingestion.tools import Tools
from deeptag.jobs.running import RunningJob


def import_urls(tools: Tools, job: RunningJob, request: UrlImport) -> ImportResult:
    def described(entry: UrlEntry) -> RemoteImage:
        details = ImageDetails.model_construct(
            external_id=entry.external_id,
            tags=request.tags + entry.tags,
            objects=entry.objects,
            metadata=entry.metadata,
        )
        return RemoteImage(entry.url, entry.filename and base_name(entry.filename), details)

    result = job.result_so_far = ImportResult(added=0, unchanged=0, failed=[])
    job.total = len(request.urls)
    importer = RemoteImporter(tools.settings, tools.intake)
    importer.take(job, map(described, request.urls), result, again=request.again)
    return result

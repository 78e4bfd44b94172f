"""The jobs that import a IIIF manifest or collection."""

from collections.abc import Iterable, Iterator
from functools import partial

from deeptag.core.errors import naming
from deeptag.core.fetching import IiifImport, IiifOptions, UploadedIiif
from deeptag.core.ingestion import Failure, ImageDetails, ImportResult
from deeptag.core.sources import printable
from deeptag.core.urls import filename_in
from deeptag.ingestion.remote.fetcher import Fetcher
from deeptag.ingestion.remote.iiif import json_ld
from deeptag.ingestion.remote.iiif.json_ld import Node
from deeptag.ingestion.remote.iiif.manifests import Painting, canvases_of
from deeptag.ingestion.remote.iiif.pictures import ServedPictures
from deeptag.ingestion.remote.iiif.walk import manifests_under, require_iiif
from deeptag.ingestion.remote.importer import RemoteImage, RemoteImporter, at_most
from deeptag.ingestion.tools import Tools
from deeptag.jobs.running import RunningJob


def import_iiif(tools: Tools, job: RunningJob, request: IiifImport | UploadedIiif) -> ImportResult:
    result = job.result_so_far = ImportResult(added=0, unchanged=0, failed=[])
    with Fetcher(tools.settings, partial(job.advance, 0)) as fetcher:
        load = partial(fetcher.document, read=json_ld.parsed)
        with naming(name := request.url if isinstance(request, IiifImport) else request.filename):
            root = require_iiif(
                load(request.url)
                if isinstance(request, IiifImport)
                else json_ld.parsed(tools.blobs.get("job-inputs", request.digest))
            )
            manifests = manifests_under(root, name, load, result.failed)
            found = at_most(request.limit, _images(tools, request, manifests, result), name, result)
    job.total = len(found)
    RemoteImporter(tools.settings, tools.intake).take(job, found, result, again=request.again)
    return result


def _images(
    tools: Tools, request: IiifOptions, manifests: Iterable[Node], result: ImportResult
) -> Iterator[RemoteImage]:
    pictures = ServedPictures(tools.settings, tools.embedder.pool, request.size)
    seen: set[str] = set()
    for canvas in (canvas for manifest in manifests for canvas in canvases_of(manifest)):
        if not canvas.paintings:
            name = canvas.label or filename_in(canvas.id)
            result.skipped.append(
                Failure(filename=name, reason="the canvas has no picture", path=printable(canvas.id))
            )
        for painting in canvas.paintings:
            url = painting.service or painting.url
            # Both, since manifests reuse canvas ids, and canvases share placeholder pictures.
            if (source := f"{url}#canvas={canvas.id}") not in seen:
                seen.add(source)
                details = ImageDetails.model_construct(
                    source=source, tags=request.tags, metadata=painting.metadata
                )
                save = partial(pictures.save, painting.service, painting.url) if painting.service else None
                yield RemoteImage(url, _filename(painting), details, save)


def _filename(painting: Painting) -> str | None:
    if not painting.service:
        return None
    name = filename_in(painting.service)
    return name if name.lower().endswith((".jpg", ".jpeg")) else f"{name[-500:]}.jpg"

from dataclasses import dataclass, field

from deeptag.core.classification import Classification
from deeptag.core.services import Clustering, Ingestion, Search
from deeptag.core.settings import Settings
from deeptag.gateway.renditions import Renditions
from deeptag.jobs.dispatch import JobQueue
from deeptag.search.duplicates.keeping import Reports
from deeptag.storage.blobs import BlobStore
from deeptag.storage.catalogue import Catalogue


@dataclass(frozen=True)
class Backend:
    """What the routes call."""

    settings: Settings
    catalogue: Catalogue
    blobs: BlobStore
    jobs: JobQueue
    ingestion: Ingestion
    search: Search
    clustering: Clustering
    classification: Classification
    renditions: Renditions
    reports: Reports = field(default_factory=Reports)

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from deeptag.core.duplicates import Pair
from deeptag.core.settings import Settings
from deeptag.ingestion.import_sources import ImportSources
from deeptag.ingestion.intake import Intake
from deeptag.jobs.dispatch import JobQueue
from deeptag.jobs.embedding import FileEmbedder
from deeptag.storage.blobs import BlobStore
from deeptag.storage.catalogue import Catalogue, View


@dataclass(frozen=True)
class Tools:
    """What the ingestion service's jobs and chores work with."""

    settings: Settings
    catalogue: Catalogue
    blobs: BlobStore
    jobs: JobQueue
    embedder: FileEmbedder
    intake: Intake
    sources: ImportSources
    every: Callable[[float, Callable[[], object]], None]
    """Repeats a chore, in seconds, for as long as a server runs."""
    duplicate_pairs: Callable[[View], Sequence[Pair]]

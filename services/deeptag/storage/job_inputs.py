"""Files that a job reads later, perhaps in another process."""

from pathlib import Path

from deeptag.storage import reclaiming
from deeptag.storage.blobs import BlobStore, store_file
from deeptag.storage.database import Database


def keep(database: Database, blobs: BlobStore, path: Path) -> str:
    """Returns its digest. A job's request with that `digest` keeps it from being reclaimed."""
    digest = store_file(blobs, "job-inputs", path)
    with database.write() as connection:
        reclaiming.spare(connection, blobs, "job-inputs", [digest])
    return digest

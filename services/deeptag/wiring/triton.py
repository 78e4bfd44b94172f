"""The process beside a Triton that keeps its repository in step with the catalogue's own models."""

import logging
import shutil
import time
from contextlib import closing
from pathlib import Path
from typing import NoReturn

from deeptag.backbones.triton.repository import Target, write_own_models
from deeptag.core.cluster_settings import ClusterSettings
from deeptag.core.errors import Unavailable
from deeptag.storage import models
from deeptag.storage.postgres import PostgresDatabase, connection_string
from deeptag.storage.s3 import S3BlobStore

_PAUSE_SECONDS = 1
# A Triton whose model vanishes while it is loading it never loads another, so a deleted one stays a while.
_LINGER_SECONDS = 300

log = logging.getLogger(__name__)


def follow(settings: ClusterSettings, repository: Path, target: Target) -> NoReturn:
    """While the catalogue is out of reach, the repository stays as it is."""
    settings.scratch.mkdir(parents=True, exist_ok=True)
    blobs = S3BlobStore.of(settings)
    due: dict[Path, float] = {}
    with closing(PostgresDatabase(connection_string(settings))) as database:
        while True:
            try:
                with database.read() as connection:
                    wanted = models.every_own(connection, blobs)
                unwanted = write_own_models(repository, wanted, settings, target)
                due = {folder: due.get(folder, time.monotonic() + _LINGER_SECONDS) for folder in unwanted}
                for folder in (folder for folder, when in due.items() if when < time.monotonic()):
                    shutil.rmtree(folder)
            except Unavailable as error:
                log.warning("waiting: %s", error)
            time.sleep(_PAUSE_SECONDS)

"""The process beside a Triton that keeps its repository in step with the catalogue's own models."""

import logging
import time
from contextlib import closing
from pathlib import Path
from typing import NoReturn

from deeptag.backbones.triton.repository import Target, keep_own_models
from deeptag.core.cluster_settings import ClusterSettings
from deeptag.core.errors import Unavailable
from deeptag.storage import models
from deeptag.storage.postgres import PostgresDatabase, connection_string
from deeptag.storage.s3 import S3BlobStore

_PAUSE_SECONDS = 1

log = logging.getLogger(__name__)


def follow(settings: ClusterSettings, repository: Path, target: Target) -> NoReturn:
    """While the catalogue is out of reach, the repository stays as it is."""
    settings.scratch.mkdir(parents=True, exist_ok=True)
    blobs = S3BlobStore.of(settings)
    with closing(PostgresDatabase(connection_string(settings))) as database:
        while True:
            try:
                with database.read() as connection:
                    wanted = models.every_own(connection, blobs)
                keep_own_models(repository, wanted, settings, target)
            except Unavailable as error:
                log.warning("waiting: %s", error)
            time.sleep(_PAUSE_SECONDS)

"""Starting the imports that are due."""

from contextlib import suppress
from datetime import timedelta

import sqlalchemy as sa

from deeptag.core.errors import NotFound
from deeptag.core.ingestion import FolderImport
from deeptag.core.jobs import UNFINISHED
from deeptag.core.scope import Scope
from deeptag.ingestion.folder_import import IMPORT
from deeptag.ingestion.tools import Tools
from deeptag.storage import standing
from deeptag.storage.standing import Row
from deeptag.storage.statements import now
from deeptag.storage.tables import jobs
from deeptag.storage.tables.connections import rescans


def start_due_rescans(tools: Tools) -> None:
    """A rescan waits for its last import to end. However many turns were missed, one is made up."""
    busy = sa.exists().where(jobs.c.id == rescans.c.job_id, jobs.c.status.in_(UNFINISHED))
    with tools.catalogue.database.read() as connection:
        due = connection.execute(standing.active(rescans).where(rescans.c.next_at <= now(), ~busy)).all()
    for rescan in due:
        with suppress(NotFound):
            _start(tools, rescan)


def _start(tools: Tools, rescan: Row) -> None:
    this = rescans.update().where(rescans.c.id == rescan.id)
    with tools.catalogue.database.write() as connection:
        # Of replicas that saw it due, only the first still finds that moment there.
        claim = this.where(rescans.c.next_at == rescan.next_at)
        if not connection.execute(
            claim.values(next_at=now() + timedelta(seconds=rescan.every_seconds))
        ).rowcount:
            return
    # The job itself checks its paths against the import roots of today.
    request = FolderImport.model_validate(rescan.request)
    job = tools.jobs.start(Scope.model_validate(rescan.scope), rescan.collection_id, IMPORT, request)
    with tools.catalogue.database.write() as connection:
        connection.execute(this.values(job_id=job.id))

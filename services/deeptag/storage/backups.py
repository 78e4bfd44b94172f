"""A backup is an embedded data directory, whichever mode it was made from and is restored into."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa

from deeptag.core.errors import Conflict, InvalidInput
from deeptag.core.jobs import UNFINISHED
from deeptag.core.maintenance import Restored
from deeptag.core.scope import Scope
from deeptag.storage import audit, copying, ownership, reclaiming, tables
from deeptag.storage.blobs import BlobStore, Kind
from deeptag.storage.database import Database, SqliteDatabase
from deeptag.storage.statements import last_id, now, set_last_id, upsert_all

CATALOGUE_FILE = "catalogue.sqlite"

_OF_THIS_DEPLOYMENT = (tables.condemned, tables.holds, tables.identity)
# A target that is otherwise unused may already have these.
_MERGED = (tables.api_keys, tables.audit)


def write_catalogue(database: Database, path: Path) -> None:
    """One moment of the catalogue, as a SQLite file."""
    reclaiming.hold(database)
    with database.read() as source:
        cloned = copying.clone(source, path)
        with closing(SqliteDatabase(path)) as copy, copy.write() as target:
            if cloned:
                for table in _OF_THIS_DEPLOYMENT:
                    target.execute(table.delete())
                _drop_what_was_running(target)
            else:
                _copy(source, target)


def blobs_named_in(path: Path) -> list[tuple[Kind, str]]:
    with closing(SqliteDatabase(path)) as catalogue, catalogue.read() as connection:
        return [
            (kind, digest)
            for kind in reclaiming.KINDS
            for digest in sorted(reclaiming.referenced(connection, kind))
        ]


def continues(path: Path, earlier: Path) -> bool:
    """Ids only grow, so a catalogue that has not got as far as an earlier one is another deployment's."""
    with _as_it_is(path) as new, _as_it_is(earlier) as old:
        return all(
            last_id(new, table) >= (old.scalar(sa.select(sa.func.max(table.c.id))) or 0)
            for table in (tables.collections, tables.images)
        )


def require_unused(connection: sa.Connection) -> None:
    # Deleted collections count too: running processes remember their ids.
    if last_id(connection, tables.collections):
        raise Conflict(
            "a backup is restored only into a new data directory or database, and this one has been used"
        )


def restore_catalogue(database: Database, blobs: BlobStore, scope: Scope, path: Path) -> Restored:
    """All or nothing, and only once every stored file that it names is there. An older backup is migrated."""
    if not _is_sound(path):
        raise InvalidInput("the backup's catalogue is damaged, or is not a catalogue")
    named = blobs_named_in(path)
    present = {kind: set(blobs.digests(kind)) for kind in reclaiming.KINDS}
    if absent := [f"{kind}/{digest}" for kind, digest in named if digest not in present[kind]]:
        raise InvalidInput(
            f"{len(absent)} files that the catalogue names have not been sent, such as {absent[0]}"
        )
    ownership.claim(database, blobs)
    with closing(SqliteDatabase(path)) as backup, backup.read() as source, database.write() as target:
        require_unused(target)
        _copy(source, target)
        audit.record(target, scope)
        counts = (
            target.scalar(sa.select(sa.func.count()).select_from(table)) or 0
            for table in (tables.collections, tables.images)
        )
        return Restored(collections=next(counts), images=next(counts))


@contextmanager
def _as_it_is(path: Path) -> Iterator[sa.Connection]:
    """Neither migrated nor written to."""
    uri = f"{path.resolve().as_uri()}?immutable=1"
    engine = sa.create_engine(
        "sqlite://", creator=lambda: sqlite3.connect(uri, uri=True), poolclass=sa.NullPool
    )
    with engine.connect() as connection:
        yield connection


def _is_sound(path: Path) -> bool:
    try:
        with _as_it_is(path) as connection:
            whole = connection.scalar(sa.text("PRAGMA quick_check")) == "ok"
            return whole and sa.inspect(connection).has_table(tables.counters.name)
    except sa.exc.DatabaseError:
        return False


def _copy(source: sa.Connection, target: sa.Connection) -> None:
    for table in tables.schema.sorted_tables:
        if table in _MERGED:
            query = table.select().execution_options(yield_per=1000)
            for rows in source.execute(query).mappings().partitions():
                upsert_all(target, table, [dict(row) for row in rows])
        elif table not in (tables.counters, *_OF_THIS_DEPLOYMENT):
            copying.copy_rows(source, target, table)
    for table in tables.NUMBERED:
        set_last_id(target, table, last_id(source, table))
    _drop_what_was_running(target)


def _drop_what_was_running(target: sa.Connection) -> None:
    # Snapshots are a cache. A job goes on only if someone resumes it, since its rights were for another server.
    target.execute(tables.spaces.update().values(snapshot=None, snapshot_change=None))
    target.execute(tables.jobs.delete().where(tables.jobs.c.parent_id.is_not(None)))
    unfinished = tables.jobs.update().where(tables.jobs.c.status.in_(UNFINISHED))
    target.execute(unfinished.values(status="cancelled", finished_at=now()))

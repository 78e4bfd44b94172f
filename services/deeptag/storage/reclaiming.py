"""Deleting bytes that nothing needs, without ever deleting some that an upload or a backup is about to.

A pass condemns what is unreferenced, and deletes what has stayed so for the grace period. Whoever commits a
reference first takes its row out of `condemned`, and so either comes before the deletion or learns of it.
"""

from collections.abc import Collection
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from deeptag.core.errors import Unavailable
from deeptag.core.maintenance import Reclaimed
from deeptag.storage.blobs import BlobStore, Kind
from deeptag.storage.database import Database
from deeptag.storage.ownership import require_sole_owner
from deeptag.storage.statements import batches, now, upsert_all
from deeptag.storage.tables import condemned, fingerprints, holds, jobs, matches, pictures, schema, spaces

# Longer than any upload takes from storing its bytes to its commit.
_REMEMBER_DELETIONS = timedelta(days=1)
_HOLD = timedelta(minutes=15)

_Digests = sa.Select[str]


def _references() -> dict[Kind, list[_Digests]]:
    """Besides those listed, a column of any table that is marked `info={"blob": KIND}` holds digests."""
    found: dict[Kind, list[_Digests]] = {
        "originals": [sa.select(pictures.c.sha256).where(pictures.c.original_stored)],
        "previews": [sa.select(pictures.c.preview)],
        "fingerprints": [sa.select(fingerprints.c.blob)],
        "snapshots": [sa.select(spaces.c.snapshot)],
        "job-inputs": [sa.select(jobs.c.request["digest"].as_string()).where(jobs.c.status != "succeeded")],
        "models": [],
        "classifiers": [],
    }
    for table in schema.tables.values():
        for column in table.c:
            if "blob" in column.info:
                found[column.info["blob"]].append(sa.select(column))
    return found


_REFERENCES = _references()
KINDS = tuple(_REFERENCES)
"""Those that the catalogue refers to."""


def referenced(connection: sa.Connection, kind: Kind, among: Collection[str] | None = None) -> set[str]:
    found: set[str] = set()
    for query in _REFERENCES[kind]:
        digest = query.selected_columns[0]
        found.update(
            connection.scalars(query.where(digest.is_not(None) if among is None else digest.in_(among)))
        )
    return found


def spare(connection: sa.Connection, blobs: BlobStore, kind: Kind, digests: Collection[str]) -> None:
    """Call in the transaction that references them."""
    if digests:
        pardon = condemned.delete().where(condemned.c.kind == kind, condemned.c.digest.in_(digests))
        for digest in connection.scalars(pardon.returning(condemned.c.digest)).all():
            if not blobs.has(kind, digest):
                raise Unavailable("the same bytes were being reclaimed at that moment; send them again")


def hold(database: Database) -> None:
    """Nothing is deleted for a while. A backup or a restore renews this as it goes."""
    with database.read() as connection:
        until = connection.scalar(sa.select(holds.c.until))
    if until is None or until < now() + _HOLD / 2:
        with database.write() as connection:
            upsert_all(connection, holds, [{"name": "backup", "until": now() + _HOLD}])


def reclaim(database: Database, blobs: BlobStore, grace: timedelta) -> Reclaimed:
    require_sole_owner(database, blobs)
    with database.exclusive("reclaiming"):
        _forget_what_no_picture_has(database)
        deleted = waiting = 0
        for kind in KINDS:
            due, unneeded = _condemn(database, blobs, kind, grace)
            gone = sum(_delete(database, blobs, kind, batch) for batch in batches(due, 200))
            deleted, waiting = deleted + gone, waiting + unneeded - gone
        return Reclaimed(deleted=deleted, waiting=waiting)


def _forget_what_no_picture_has(database: Database) -> None:
    def unknown(column: sa.ColumnElement[Any]) -> sa.ColumnElement[bool]:
        return ~sa.exists().where(pictures.c.sha256 == column)

    for column in (matches.c.sha256_a, matches.c.sha256_b, fingerprints.c.sha256):
        # Looked for first, so that writers do not wait while every row is read.
        with database.read() as connection:
            orphans = connection.scalars(sa.select(column).where(unknown(column))).all()
        for batch in batches(orphans):
            with database.write() as connection:
                connection.execute(column.table.delete().where(column.in_(batch), unknown(column)))
    with database.write() as connection:
        connection.execute(condemned.delete().where(condemned.c.deleted_at < now() - _REMEMBER_DELETIONS))


def _condemn(database: Database, blobs: BlobStore, kind: Kind, grace: timedelta) -> tuple[list[str], int]:
    """Those whose time has come, and how many are unneeded in all."""
    stored = set(blobs.digests(kind))
    of_kind = condemned.c.kind == kind
    with database.read() as connection:
        needed = referenced(connection, kind)
        rows = connection.execute(
            sa.select(condemned.c.digest, condemned.c.since).where(of_kind, condemned.c.deleted_at.is_(None))
        )
        since = dict(rows.all())
    unneeded = stored - needed
    fresh = dict.fromkeys(sorted(unneeded - since.keys()), now())
    with database.write() as connection:
        if fresh and connection.dialect.name == "postgresql":
            # Waits for uploads that found no row to take out, and have yet to commit. SQLite has one writer.
            connection.exec_driver_sql(f"LOCK TABLE {condemned.name} IN EXCLUSIVE MODE")
        for batch in batches(sorted(needed & since.keys())):
            connection.execute(condemned.delete().where(of_kind, condemned.c.digest.in_(batch)))
        upsert_all(
            connection,
            condemned,
            [
                {"kind": kind, "digest": digest, "since": at, "deleted_at": None}
                for digest, at in fresh.items()
            ],
        )
    cutoff = now() - grace
    return sorted(
        digest for digest, at in (since | fresh).items() if at <= cutoff and digest not in needed
    ), len(unneeded)


def _delete(database: Database, blobs: BlobStore, kind: Kind, digests: list[str]) -> int:
    with database.write() as connection:
        if connection.scalar(sa.select(holds.c.name).where(holds.c.until > now())):
            return 0
        mark = (
            condemned.update()
            .where(condemned.c.kind == kind, condemned.c.digest.in_(digests))
            .values(deleted_at=now())
        )
        still_condemned = set(connection.scalars(mark.returning(condemned.c.digest)))
        unneeded = still_condemned - referenced(connection, kind, still_condemned)
        for digest in unneeded:
            blobs.delete(kind, digest)
        return len(unneeded)

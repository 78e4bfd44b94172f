"""Which catalogue a blob store belongs to. To any other catalogue, all of its files would look unneeded."""

import secrets

import sqlalchemy as sa

from deeptag.core.errors import Conflict
from deeptag.storage.blobs import BlobStore
from deeptag.storage.database import Database
from deeptag.storage.tables import identity


def claim(database: Database, blobs: BlobStore) -> str:
    """Leave this catalogue's mark in the store, before anything else is put there. Returns the mark's digest."""
    with database.exclusive("identity"), database.write() as connection:
        token: str | None = connection.scalar(sa.select(identity.c.token))
        if token is None:
            token = secrets.token_hex(16)
            connection.execute(identity.insert().values(token=token))
    return blobs.put("owners", token.encode())


def require_sole_owner(database: Database, blobs: BlobStore) -> None:
    if others := set(blobs.digests("owners")) - {claim(database, blobs)}:
        raise Conflict(
            "nothing is reclaimed, because another catalogue has used this blob store; if that catalogue is gone "
            f"for good, delete the file named {min(others)} under owners/"
        )

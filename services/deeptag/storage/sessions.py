"""A session stands for the key that opened it, and is worth nothing once that key is revoked or replaced."""

from datetime import timedelta

import sqlalchemy as sa

from deeptag.storage.statements import now
from deeptag.storage.tables.sessions import sessions

LIFETIME = timedelta(days=14)
_KEPT_FOR_A_KEY = 500

_KEY = sa.select(sessions.c.key_digest).where(
    sessions.c.digest == sa.bindparam("digest"), sessions.c.expires_at > sa.bindparam("now")
)


def begin(connection: sa.Connection, digest: str, key_digest: str) -> None:
    of_key = sa.select(sessions.c.digest).where(sessions.c.key_digest == key_digest)
    oldest = of_key.order_by(sessions.c.expires_at.desc()).offset(_KEPT_FOR_A_KEY - 1)
    connection.execute(
        sessions.delete().where((sessions.c.expires_at <= now()) | sessions.c.digest.in_(oldest))
    )
    connection.execute(
        sessions.insert(), {"digest": digest, "key_digest": key_digest, "expires_at": now() + LIFETIME}
    )


def key_digest_of(connection: sa.Connection, digest: str) -> str | None:
    key_digest: str | None = connection.scalar(_KEY, {"digest": digest, "now": now()})
    return key_digest


def end(connection: sa.Connection, digest: str) -> None:
    connection.execute(sessions.delete().where(sessions.c.digest == digest))

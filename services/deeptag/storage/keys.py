import hashlib
import secrets

import sqlalchemy as sa

from deeptag.core.access import IssuedKey, Key, NewKey
from deeptag.core.errors import NotFound
from deeptag.core.fields import Page
from deeptag.core.scope import Scope
from deeptag.storage import audit
from deeptag.storage.statements import now, page_of
from deeptag.storage.tables import api_keys

_VALID = api_keys.select().where(api_keys.c.digest == sa.bindparam("digest"), api_keys.c.revoked_at.is_(None))


def digest_of(key: str) -> str:
    """Keys are long and random, so a slow hash would add nothing."""
    return hashlib.sha256(key.encode()).hexdigest()


def issue(connection: sa.Connection, scope: Scope, request: NewKey) -> IssuedKey:
    scope.require_whole_service()
    key_id = secrets.token_hex(6)
    issued = IssuedKey(
        **vars(request) | {"sees_restricted": request.sees_restricted or request.role == "admin"},
        id=key_id,
        key=f"dt_{key_id}_{secrets.token_urlsafe(32)}",
        created_at=now(),
        revoked_at=None,
    )
    connection.execute(
        api_keys.insert(), issued.model_dump(exclude={"key"}) | {"digest": digest_of(issued.key)}
    )
    audit.record(connection, scope, about=f"(key {key_id}, {request.role}, for {request.holder})")
    return issued


def revoke(connection: sa.Connection, scope: Scope, key_id: str) -> None:
    scope.require_whole_service()
    once = sa.func.coalesce(api_keys.c.revoked_at, sa.literal(now(), api_keys.c.revoked_at.type))
    if (
        connection.execute(api_keys.update().where(api_keys.c.id == key_id).values(revoked_at=once)).rowcount
        == 0
    ):
        raise NotFound(f"there is no key {key_id}")
    audit.record(connection, scope)


def page(connection: sa.Connection, scope: Scope, cursor: str | None, limit: int) -> Page[Key]:
    scope.require_whole_service()
    query = api_keys.select().where(api_keys.c.id > (cursor or "")).order_by(api_keys.c.id).limit(limit + 1)
    return page_of([Key(**row._mapping) for row in connection.execute(query)], limit, lambda key: key.id)


def scope_of(connection: sa.Connection, digest: str) -> Scope | None:
    row = connection.execute(_VALID, {"digest": digest}).first()
    return None if row is None else Scope.model_validate(row, from_attributes=True)

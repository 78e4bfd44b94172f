from typing import Annotated

from fastapi import Path

from deeptag.core.access import AuditEntry, IssuedKey, Key, NewKey
from deeptag.core.fields import Page
from deeptag.gateway.parameters import NO_NUL, Caller, Cursor, Limit, Services, router_for
from deeptag.storage import audit, keys

router = router_for("Access")


@router.post("/keys", status_code=201)
def issue_key(services: Services, caller: Caller, request: NewKey) -> IssuedKey:
    """The answer is the only place where the key itself ever appears."""
    with services.catalogue.database.write() as connection:
        return keys.issue(connection, caller, request)


@router.get("/keys")
def list_keys(services: Services, caller: Caller, cursor: Cursor = None, limit: Limit = 100) -> Page[Key]:
    """The issued keys, revoked ones too."""
    with services.catalogue.database.read() as connection:
        return keys.page(connection, caller, cursor, limit)


@router.delete("/keys/{key_id}", status_code=204)
def revoke_key(
    services: Services,
    caller: Caller,
    key_id: Annotated[str, Path(pattern=NO_NUL, examples=["3f9a1c07b2e4"])],
) -> None:
    """Its next request is refused, by every gateway."""
    with services.catalogue.database.write() as connection:
        keys.revoke(connection, caller, key_id)


@router.get("/audit")
def list_audit_entries(
    services: Services, caller: Caller, cursor: Cursor = None, limit: Limit = 100
) -> Page[AuditEntry]:
    """Each change made through the API, newest first. A job appears as the request that started it."""
    with services.catalogue.database.read() as connection:
        return audit.page(connection, caller, cursor, limit)

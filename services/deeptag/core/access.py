"""Keys, and the log of what was changed with them."""

from datetime import datetime

from pydantic import Field

from deeptag.core.collections import CollectionName
from deeptag.core.fields import Label, Record, Request
from deeptag.core.scope import Role


class NewKey(Request):
    holder: Label = Field(examples=["Collections website"])
    """The person or system that uses it, as edits and the audit log will name them."""
    role: Role = Field(examples=["read"])
    collections: list[CollectionName] | None = Field(default=None, min_length=1, max_length=1000)
    """The only collections that it can see; all of them if omitted."""
    sees_restricted: bool = False


class Key(Record):
    id: str
    holder: str
    role: Role
    collections: list[str] | None
    sees_restricted: bool
    created_at: datetime
    revoked_at: datetime | None


class IssuedKey(Key):
    key: str
    """Shown this once; only its hash is kept."""


class AuditEntry(Record):
    id: str
    at: datetime
    holder: str
    action: str = Field(examples=["DELETE /v1/collections/stupas/images/42"])
    collection: str | None
    images: list[int]
    """The images that it added, changed or deleted."""
    request_id: str

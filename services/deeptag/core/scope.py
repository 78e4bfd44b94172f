from typing import Literal, get_args

from deeptag.core.errors import Forbidden
from deeptag.core.fields import Record

Role = Literal["read", "curate", "admin"]


class Scope(Record, frozen=True):
    """Who is calling, and what they may see and do."""

    holder: str
    role: Role
    collections: frozenset[str] | None = None
    """Null for all of them."""
    sees_restricted: bool = False
    local: bool = False
    """The caller runs on this machine as the data directory's owner, and so may name any path."""

    def signing(self, reviewer: str | None) -> str:
        """A name that a caller gives never hides whose key it was."""
        return f"{reviewer} ({self.holder})" if reviewer else self.holder

    def seeing_all(self) -> "Scope":
        """For bookkeeping that serves every caller, and whose results are filtered when they are read."""
        return self.model_copy(update={"sees_restricted": True})

    def require_whole_service(self) -> None:
        """Keys, backups and the audit log reach into every collection."""
        self.require("admin")
        if self.collections is not None:
            raise Forbidden("this needs an administrator's key that is not limited to some collections")

    def require(self, role: Role) -> None:
        ranks = get_args(Role)
        if ranks.index(self.role) < ranks.index(role):
            raise Forbidden(f"this needs a key with the role '{role}'; yours has '{self.role}'")


ADMINISTRATOR = Scope(holder="administrator", role="admin", sees_restricted=True)
OWNER = Scope(holder="administrator", role="admin", sees_restricted=True, local=True)

import hashlib
from collections.abc import Mapping

from deeptag.core.errors import Unauthorized
from deeptag.core.scope import Scope


class Keyring:
    def __init__(self, scopes_by_key: Mapping[str, Scope]) -> None:
        self._scopes = {_digest(key): scope for key, scope in scopes_by_key.items()}

    def scope_for(self, authorization: str | None) -> Scope:
        scheme, _, key = (authorization or "").partition(" ")
        if scheme.lower() != "bearer" or not key.strip():
            raise Unauthorized("send your key in the header 'Authorization: Bearer KEY'")
        scope = self._scopes.get(_digest(key.strip()))
        if scope is None:
            raise Unauthorized("that key is not valid")
        return scope


def _digest(key: str) -> bytes:
    """Looking up a digest takes no longer for a nearly right key."""
    return hashlib.sha256(key.encode()).digest()

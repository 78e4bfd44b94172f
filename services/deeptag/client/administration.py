from collections.abc import Iterator

from deeptag.client.calls import Calls, in_collection
from deeptag.client.connection import FilePath, route
from deeptag.core.access import AuditEntry, IssuedKey, Key, NewKey
from deeptag.core.jobs import Job
from deeptag.core.maintenance import Reclaimed, Restored


class AdministrationCalls(Calls):
    def issue_key(self, request: NewKey) -> IssuedKey:
        return self._connection.call(IssuedKey, "POST", route("keys"), request)

    def keys(self) -> Iterator[Key]:
        return self._connection.pages(Key, route("keys"))

    def revoke_key(self, key_id: str) -> None:
        self._connection.send("DELETE", route("keys", key_id))

    def audit(self) -> Iterator[AuditEntry]:
        return self._connection.pages(AuditEntry, route("audit"))

    def verify(self, collection: str) -> Job:
        return self._connection.call(Job, "POST", in_collection(collection, "verifications"))

    def reclaim(self) -> Reclaimed:
        return self._connection.call(Reclaimed, "POST", route("reclaim"))

    def download_catalogue(self, target: FilePath) -> None:
        self._connection.download(route("backup", "catalogue"), target)

    def download_blob(self, kind: str, digest: str, target: FilePath) -> None:
        self._connection.download(route("backup", "blobs", kind, digest), target)

    def restore_blob(self, kind: str, digest: str, file: FilePath) -> None:
        self._connection.put_file(route("backup", "blobs", kind, digest), file)

    def restore_catalogue(self, file: FilePath) -> Restored:
        return Restored.model_validate_json(self._connection.put_file(route("backup", "catalogue"), file))

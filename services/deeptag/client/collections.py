from collections.abc import Iterator, Sequence

from deeptag.client.calls import Calls, in_collection
from deeptag.client.connection import route
from deeptag.core.collections import AvailableModel, Collection, CollectionChange, DuplicatePolicy
from deeptag.core.fields import Precision
from deeptag.core.jobs import Job


class CollectionCalls(Calls):
    def create_collection(
        self,
        name: str,
        models: Sequence[str] | None = None,
        *,
        precision: Precision | None = None,
        duplicate_policy: DuplicatePolicy | None = None,
    ) -> Collection:
        body = {"name": name, "models": models, "precision": precision, "duplicate_policy": duplicate_policy}
        return self._connection.call(Collection, "POST", route("collections"), body)

    def collections(self) -> Iterator[Collection]:
        return self._connection.pages(Collection, route("collections"))

    def collection(self, name: str) -> Collection:
        return self._connection.call(Collection, "GET", in_collection(name))

    def update_collection(self, name: str, change: CollectionChange) -> Collection:
        return self._connection.call(Collection, "PATCH", in_collection(name), change)

    def delete_collection(self, name: str) -> None:
        self._connection.send("DELETE", in_collection(name))

    def models(self) -> Iterator[AvailableModel]:
        return self._connection.pages(AvailableModel, route("models"))

    def add_model(self, collection: str, model: str) -> Job:
        return self._connection.call(Job, "POST", in_collection(collection, "models"), {"model": model})

    def remove_model(self, collection: str, model: str) -> None:
        self._connection.send("DELETE", in_collection(collection, "models", model))

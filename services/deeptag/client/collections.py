from collections.abc import Iterator, Sequence

from deeptag.client.calls import Calls, in_collection
from deeptag.client.connection import FilePath, route
from deeptag.core.collections import AvailableModel, Collection, CollectionChange, DuplicatePolicy
from deeptag.core.fields import Precision
from deeptag.core.jobs import Job
from deeptag.core.models import Pretraining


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

    def import_model(
        self,
        name: str,
        file: FilePath | None = None,
        *,
        timm: str | None = None,
        output: str | None = None,
        input_size: int | None = None,
        mean: Sequence[float] | None = None,
        deviation: Sequence[float] | None = None,
        bgr: bool = False,
        pretraining: Pretraining | None = None,
    ) -> AvailableModel:
        """Give an ONNX `file`, a `timm` name, or a `timm` name with a `file` of weights."""
        form: dict[str, object] = {
            "name": name,
            "timm": timm,
            "output": output,
            "input_size": input_size,
            "bgr": bgr,
        }
        form |= {"mean": mean, "deviation": deviation, "pretraining": pretraining}
        return self._connection.send_files(
            AvailableModel, route("models"), "file", [file] if file else [], **form
        )

    def delete_model(self, name: str) -> None:
        self._connection.send("DELETE", route("models", name))

    def add_model(self, collection: str, model: str) -> Job:
        return self._connection.call(Job, "POST", in_collection(collection, "models"), {"model": model})

    def remove_model(self, collection: str, model: str) -> None:
        self._connection.send("DELETE", in_collection(collection, "models", model))

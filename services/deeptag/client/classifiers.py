from collections.abc import Iterator
from typing import Any

from deeptag.client.calls import Calls, in_collection
from deeptag.client.connection import FilePath, route
from deeptag.core.box import Box
from deeptag.core.classification import ApplyRequest, Classified, LabellingQueue, PredictedImage, QueueRequest
from deeptag.core.classification_reports import (
    AvailableRecipe,
    Classifier,
    Curves,
    Example,
    GroupResult,
    Report,
)
from deeptag.core.classification_requests import ComparisonRequest, DeepClusterRequest, TrainingRequest
from deeptag.core.errors import InvalidInput, NotFound
from deeptag.core.fields import composed
from deeptag.core.jobs import Job
from deeptag.core.spreadsheets import table_format


class ClassifierCalls(Calls):
    def recipes(self) -> Iterator[AvailableRecipe]:
        return self._connection.pages(AvailableRecipe, route("recipes"))

    def train(self, collection: str, request: TrainingRequest) -> Job:
        return self._connection.call(Job, "POST", in_collection(collection, "classifiers"), request)

    def compare(self, collection: str, request: ComparisonRequest) -> Job:
        return self._connection.call(Job, "POST", in_collection(collection, "comparisons"), request)

    def deepcluster(self, collection: str, request: DeepClusterRequest) -> Job:
        return self._connection.call(Job, "POST", in_collection(collection, "deepclusters"), request)

    def learning_curves(self, job_id: int) -> Curves:
        return self._connection.call(Curves, "GET", route("jobs", job_id, "curves"))

    def classifiers(self, collection: str | None = None) -> Iterator[Classifier]:
        path = route("classifiers") if collection is None else in_collection(collection, "classifiers")
        return self._connection.pages(Classifier, path)

    def classifier(self, classifier_id: int) -> Classifier:
        return self._connection.call(Classifier, "GET", _of(classifier_id))

    def classifier_named(
        self, name: str, collection: str | None = None, version: int | None = None
    ) -> Classifier:
        """Its latest version, unless one is given."""
        if collection is None:
            found = list(self._connection.pages(Classifier, route("classifiers"), name=name))
        else:
            found = [one for one in self.classifiers(collection) if one.name == composed(name)]
        if len(owners := sorted({one.collection for one in found})) > 1:
            raise InvalidInput(f"{' and '.join(owners)} each have a classifier '{name}'; name the collection")
        for one in found:
            if version in (None, one.version):
                return one
        raise NotFound(
            f"'{name}' has no version {version}" if found else f"there is no classifier named '{name}'"
        )

    def delete_classifier(self, classifier_id: int) -> None:
        self._connection.send("DELETE", _of(classifier_id))

    def classifier_report(self, classifier_id: int) -> Report:
        return self._connection.call(Report, "GET", _of(classifier_id, "report"))

    def group_results(self, classifier_id: int) -> Iterator[GroupResult]:
        return self._connection.pages(GroupResult, _of(classifier_id, "groups"))

    def examples(
        self,
        classifier_id: int,
        *,
        label: str | None = None,
        predicted: str | None = None,
        mislabelled: bool = False,
    ) -> Iterator[Example]:
        path = _of(classifier_id, "examples")
        return self._connection.pages(
            Example, path, label=label, predicted=predicted, mislabelled=mislabelled
        )

    def export_examples(self, classifier_id: int, target: FilePath) -> None:
        """As JSON Lines if the name ends in .jsonl, and otherwise as CSV."""
        self._connection.download(_export(classifier_id, "examples", target), target)

    def classify(
        self,
        classifier_id: int,
        *,
        file: FilePath | None = None,
        image_id: int | None = None,
        k: int = 3,
        box: Box | None = None,
        nearest: int = 0,
        heat_map: bool = False,
    ) -> Classified:
        """A file, or an image of the classifier's collection."""
        if (file is None) == (image_id is None):
            raise InvalidInput("give either a file or an image_id")
        options: dict[str, Any] = {"k": k, "box": box, "nearest": nearest, "heat_map": heat_map}
        path = _of(classifier_id, "classify")
        if file is None:
            return self._connection.call(Classified, "POST", path, options | {"image_id": image_id})
        return self._connection.send_files(Classified, f"{path}/upload", "file", [file], **options)

    def apply_classifier(self, classifier_id: int, request: ApplyRequest | None = None) -> Job:
        return self._connection.call(
            Job, "POST", _of(classifier_id, "predictions"), request or ApplyRequest()
        )

    def stop_following(self, classifier_id: int) -> None:
        self._connection.send("DELETE", _of(classifier_id, "following"))

    def predictions(
        self, classifier_id: int, label: str | None = None, min_probability: float | None = None
    ) -> Iterator[PredictedImage]:
        path = _of(classifier_id, "predictions")
        return self._connection.pages(PredictedImage, path, label=label, min_probability=min_probability)

    def export_predictions(
        self,
        classifier_id: int,
        target: FilePath,
        label: str | None = None,
        min_probability: float | None = None,
    ) -> None:
        """In the same forms as `export_examples`."""
        path = _export(classifier_id, "predictions", target)
        self._connection.download(path, target, label=label, min_probability=min_probability)

    def labelling_queue(self, collection: str, request: QueueRequest) -> LabellingQueue:
        return self._connection.call(
            LabellingQueue, "POST", in_collection(collection, "labelling-queue"), request
        )


def _of(classifier_id: int, *parts: str) -> str:
    return route("classifiers", classifier_id, *parts)


def _export(classifier_id: int, table: str, target: FilePath) -> str:
    return f"{_of(classifier_id, table)}/export.{table_format(target)}"

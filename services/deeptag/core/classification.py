"""Using a classifier, and the seam to the classification service."""

from typing import Literal, Protocol, Self

from pydantic import ConfigDict, Field, model_validator

from deeptag.core import limits
from deeptag.core.box import Box
from deeptag.core.classification_requests import (
    CLASSES,
    ComparisonRequest,
    DeepClusterRequest,
    TrainingRequest,
)
from deeptag.core.fields import Id, Label, Record, Request, Text
from deeptag.core.filters import LEAST_PROBABILITY, Filter
from deeptag.core.images import Image, ImageRef
from deeptag.core.ingestion import Upload
from deeptag.core.jobs import Job
from deeptag.core.scope import Scope

Unsure = Literal["unlike_any_class", "close_call"]


def unsure_because(familiar: bool, best_probability: float) -> Unsure | None:
    if not familiar:
        return "unlike_any_class"
    return "close_call" if best_probability < 0.5 else None


class ClassifyOptions(Request):
    k: int = Field(default=3, ge=1, le=CLASSES)
    box: Box | None = None
    """Classify this part of the picture."""
    nearest: int = Field(default=0, ge=0, le=100)
    """Show this many of the labelled examples that are most like it."""
    heat_map: bool = False
    """Show which parts speak for the likeliest class. The picture is embedded 25 more times."""


class ClassifyQuery(ClassifyOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{"image_id": 42, "nearest": 5}]})

    image_id: Id


class Prediction(Record):
    label: str
    probability: float


class Neighbour(Record):
    image: ImageRef
    box: Box | None
    labels: list[str]
    score: float
    """The cosine."""


class HeatMap(Record):
    label: str
    cells: list[list[float]]
    """Rows of a grid over the picture or box, from 0 to 1: how much covering each cell lowers the label's odds."""
    picture: str
    """A JPEG with the map laid over it, in base64."""


class Classified(Record):
    predictions: list[Prediction]
    """Best first."""
    unsure: bool
    unsure_because: Unsure | None
    """`close_call`: no class has a probability of a half."""
    nearest: list[Neighbour] = []
    heat_map: HeatMap | None = None


class PredictedImage(ImageRef):
    predictions: list[Prediction]
    unsure: bool
    unsure_because: Unsure | None


class ApplyRequest(Request):
    model_config = ConfigDict(json_schema_extra={"examples": [{"min_probability": 0.8, "follow": True}]})

    filter: Filter | None = None
    suggest: bool = True
    """Queue the predicted tags as suggestions."""
    min_probability: float = Field(default=0.5, ge=LEAST_PROBABILITY, le=1)
    """Of a suggestion."""
    follow: bool = False
    """From now on, do the same for each image that arrives."""

    @model_validator(mode="after")
    def _follows_all(self) -> Self:
        if self.follow and self.filter:
            raise ValueError("follow classifies every new image, so it takes no filter")
        return self


class QueueRequest(Request):
    model_config = ConfigDict(json_schema_extra={"examples": [{"facet": "type", "limit": 20}]})

    facet: Label | None = None
    """An image with a tag in this facet is labelled. If omitted: the classifier's classes, or else any tag."""
    classifier_id: Id | None = None
    model: Text | None = None
    """Without a classifier: one of the collection's backbones; its first if omitted."""
    filter: Filter | None = None
    skip: list[Id] = Field(default=[], max_length=limits.SELECTED_IMAGES)
    limit: int = Field(default=20, ge=1, le=200)


class QueuedImage(Image):
    predictions: list[Prediction]
    """Empty without a classifier."""


class LabellingQueue(Record):
    items: list[QueuedImage]
    labelled: int
    unlabelled: int


class Classification(Protocol):
    def train(self, scope: Scope, name: str, request: TrainingRequest) -> Job: ...

    def compare(self, scope: Scope, name: str, request: ComparisonRequest) -> Job: ...

    def deepcluster(self, scope: Scope, name: str, request: DeepClusterRequest) -> Job: ...

    def apply(self, scope: Scope, classifier_id: int, request: ApplyRequest) -> Job: ...

    def classify(self, scope: Scope, classifier_id: int, query: ClassifyQuery) -> Classified: ...

    def classify_upload(
        self, scope: Scope, classifier_id: int, upload: Upload, options: ClassifyOptions
    ) -> Classified: ...

    def labelling_queue(self, scope: Scope, name: str, request: QueueRequest) -> LabellingQueue: ...

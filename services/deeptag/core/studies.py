"""A study: several kinds of features against several K, on one selection."""

from datetime import datetime

from pydantic import ConfigDict, Field

from deeptag.core.clustering import Elbow, ElbowMaxK, Ks, Run, RunSettings
from deeptag.core.fields import Label, Record, Request, Text
from deeptag.core.ingestion import BackfillResult

PAPER_BACKBONES = ("vgg19", "resnet50", "densenet121", "inception_v3")
VISUAL_WORDS = "visual-words"


class StudyRequest(RunSettings, Request):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"name": "Stupas", "models": ["dinov2-small"], "filter": {"tags": ["Stupa"]}}]
        }
    )

    name: Label | None = None
    models: list[Text] = Field(default=list(PAPER_BACKBONES), min_length=1, max_length=32)
    """Any backbones, whether or not the collection has them, and `visual-words`."""
    k: Ks = Field(default=[3, 4, 10], min_length=1)
    elbow_max_k: ElbowMaxK = 20


class UnavailableModel(Record):
    model: str
    reason: str


class Study(Record):
    id: int
    collection: str
    request: StudyRequest
    runs: list[Run]
    """One for each backbone and K."""
    elbows: list[Elbow]
    unavailable: list[UnavailableModel]
    """Backbones that could not be run. The others went on."""
    left_out: dict[str, int] = {}
    """As in the result of its job."""
    created_at: datetime


class StudyResult(Record):
    study_id: int
    left_out: dict[str, int]
    """By backbone: selected images that have no picture for it to embed."""


class ImagesToEmbed(Record):
    """The part of a study that the ingestion service does."""

    model: str
    image_ids: list[int]


class EmbeddedImages(BackfillResult):
    revision: str


STUDY_PART = "study-part"

"""What an expert records about a run: notes on clusters, verdicts on images, and labels for a sample."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from deeptag.core import limits
from deeptag.core.clustering import K, Member
from deeptag.core.fields import Id, Label, LongText, Record, Request, overlap
from deeptag.core.tags import TagInput

Reason = Literal["depiction", "wrong_tag", "poor_photo", "does_not_fit"]
"""`depiction`: not the thing itself, but a painting or carving of it."""
Outcome = Literal["unreviewed", "accepted", "rejected", "disputed"]
MemberOrder = Literal["misfits", "central"]
Round = Annotated[int, Field(ge=1, le=100)]
ImageIds = Annotated[list[Id], Field(max_length=limits.SELECTED_IMAGES)]

SAMPLE_SIZE = 20
MANIFEST_START = 1024


def _tidy(text: str) -> str:
    if not text.strip():
        raise ValueError("it cannot be blank")
    return " ".join(text.split())


Words = Annotated[Label, AfterValidator(_tidy)]


class KeyElement(Request):
    name: Words
    choices: list[Words] = Field(default=[], max_length=1000)
    """Offered to the reviewer, who may also write her own."""


class ReviewScheme(Request):
    elements: list[KeyElement] = Field(
        max_length=100, examples=[[{"name": "view", "choices": ["full", "close-up"]}]]
    )

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len({element.name.casefold() for element in self.elements}) < len(self.elements):
            raise ValueError("two key elements have the same name")
        return self


DEFAULT_SCHEME = {
    "elements": [
        {"name": "view", "choices": ["full", "close-up", "wide-angle", "landscape"]},
        *({"name": name} for name in ("type", "shape", "ornament")),
    ]
}


class NotesChange(Request):
    """Fields that are omitted stay as they are, and null clears one."""

    name: Words | None = Field(default=None, examples=["Bell-shaped stupas"])
    description: LongText | None = None
    elements: dict[Words, Words | None] = Field(default={}, max_length=100, examples=[{"view": "close-up"}])


class ClusterNotes(Record):
    name: str | None = None
    description: str | None = None
    elements: dict[str, str] = {}


class Pass(Record, frozen=True):
    """One reviewer's going through a run."""

    reviewer: str
    round: int


class Signed(Request):
    reviewer: Words | None = None
    """The key's holder if omitted."""


class Verdicts(Signed):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"reviewer": "Curator", "accept": [42], "reject": [57], "reason": "depiction"}]
        }
    )

    round: Round = 1
    """2 for a blind second pass."""
    settle: bool = False
    """These are the last word on the images, whatever the passes say."""
    accept: ImageIds = []
    reject: ImageIds = []
    reason: Reason = "does_not_fit"
    """For those in `reject`."""
    clear: ImageIds = []
    """Withdraws this pass's verdicts, or with `settle` the settlements."""
    accept_rest_of: K | None = None
    """A cluster: accepts each of its members on which this pass has no verdict."""

    @model_validator(mode="after")
    def _one_verdict_each(self) -> Self:
        if overlap(self.accept, self.reject, self.clear):
            raise ValueError("an image is named in more than one of accept, reject and clear")
        if self.settle and self.accept_rest_of:
            raise ValueError("a disagreement is settled by naming the image, not with accept_rest_of")
        return self


class RecordedVerdicts(Record):
    accepted: list[int]
    rejected: list[int]
    cleared: list[int] = []


class FolderReview(Signed):
    round: Round = 1
    paths: list[LongText] = Field(
        max_length=limits.SELECTED_IMAGES,
        examples=[["cluster-01/a__42.jpg", "cluster-01/rejected/b__57.jpg"]],
    )
    """Every file of the export as it lies now, from the export's folder, or one above it, down."""
    manifests: dict[LongText, Annotated[str, Field(max_length=MANIFEST_START)]] = Field(
        default={}, max_length=1000
    )
    """By path: how each `manifest.csv` among them begins. It tells this run's export from that of another."""


class RecordedFolders(Record):
    accepted: int
    rejected: int
    moved: list[str]
    """Files that lay in another cluster's folder. They count as rejected from their own."""
    absent: int
    """Members with no file. Their verdicts stay as they were."""
    ignored: list[str]
    """Pictures that are no member of the run."""


class ReviewedMember(Member):
    width: int | None
    height: int | None
    outcome: Outcome
    reason: Reason | None


class Judgement(Pass, frozen=True):
    accepted: bool
    reason: Reason | None
    by: str
    """Whose key it came with."""
    at: datetime


class Disagreement(ReviewedMember):
    judgements: list[Judgement]


class ClusterTag(Request):
    tag: TagInput = Field(examples=["Architecture|Stupa|Bell-shaped"])


class SampleMember(Member):
    label: str | None
    """This reviewer's. Those of others are not shown."""


class SampleLabels(Signed):
    labels: dict[Id, Words | None] = Field(
        max_length=SAMPLE_SIZE * limits.CLUSTERS, examples=[{"42": "full view"}]
    )
    """By image id: what it mainly shows. Null withdraws a label."""

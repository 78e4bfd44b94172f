"""Duplicates: the evidence for a pair, and what people decided about it."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from deeptag.core.box import Box
from deeptag.core.collections import CollectionName
from deeptag.core.fields import Id, Label, Record, Request
from deeptag.core.images import ImageRef, Picture

METHOD = 1
"""Raise it when fingerprints or verdicts change: what an earlier method found is then worked out again."""

Relation = Literal["identical", "copy", "another_shot"]
Verdict = Literal["same", "not_duplicate"]


class DuplicateImage(Picture, ImageRef):
    collection: str


class Evidence(Record):
    relation: Relation
    """`identical`: the same bytes or pixels. `copy`: the same photograph. `another_shot`: the same subject."""
    score: float = Field(examples=[0.97])
    """From 0 to 1: how sure the pixels make it."""
    mirrored: bool
    rotation: float
    """Degrees clockwise that turn `a`, after any mirroring, into `b`."""
    scale: float
    """A length in `b` over the same length in `a`, in pixels at full size."""
    box_a: Box
    """The area of `a` that `b` shows too."""
    box_b: Box


class Signature(Record):
    by: str
    at: datetime


class Decision(Signature):
    verdict: Verdict


class Pair(Evidence):
    a: DuplicateImage
    b: DuplicateImage
    decision: Decision | None = None


class Group(Record):
    """Versions of one photograph. Each matches the first directly, or was declared the same as one that does."""

    members: list[DuplicateImage]
    suggested_master: int
    """The id of the member that holds the most of the photograph."""
    preferred: int | None
    """The id of the member that someone chose."""
    preferred_by: Signature | None


class Duplicate(Evidence):
    """A stored image, `b`, that matches a file, `a`."""

    image: DuplicateImage


class DuplicateCheck(Record):
    duplicates: list[Duplicate]
    """Identical images and copies first, and the surest first among them."""


class Newcomer(Record):
    """A picture that is not in the catalogue yet, and whose preview is in the blob store."""

    picture: Picture
    preview: str
    vectors: dict[int, list[float]]
    """By space id."""
    replaces: int | None
    """The image that it is a new version of."""


class SweepRequest(Request):
    other: CollectionName | None = Field(default=None, examples=["loans"])
    """Compare with this collection instead of within the collection itself."""


class SweepResult(Record):
    swept: int
    """Images that were new since the last sweep."""
    compared: int
    """Pairs of them whose pixels were compared."""


class NewDecision(Request):
    a: Id = Field(examples=[42])
    b: Id = Field(examples=[57])
    other: CollectionName | None = None
    """The collection of `b`, if it is not that of `a`."""
    verdict: Verdict | None = Field(examples=["not_duplicate"])
    """Null withdraws an earlier decision."""
    reviewer: Label | None = None
    """Who decided, where several people share a key."""


class Preference(Request):
    reviewer: Label | None = Field(default=None, examples=["Registrar"])
    """Who chose, where several people share a key."""

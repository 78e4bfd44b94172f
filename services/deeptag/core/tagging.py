"""Tagging many images at once, and the queue of tags that a machine doubts or suggests."""

from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from deeptag.core import limits
from deeptag.core.fields import Id, Label, Record, Request, Text, overlap
from deeptag.core.filters import Filter, TagTerms
from deeptag.core.images import Image
from deeptag.core.tags import Tag

Action = Literal["add", "remove"]
Status = Literal["open", "accepted", "dismissed"]


class Retagging(Request):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"filter": {"ids": [42, 57]}, "add": ["Stupa"]}]}
    )

    filter: Filter
    """An empty one selects every image."""
    add: TagTerms = []
    remove: TagTerms = []
    """By whole path; in any facet unless one is given."""

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.add or self.remove):
            raise ValueError("give a tag to add or to remove")
        return self


class Retagged(Record):
    edited: int
    """Tags that were given to or taken from an image. One that was already as asked does not count."""
    change: int | None
    """The number by which to undo all of them; null if there were none."""


class ImageCount(Record):
    count: int


class Suggestion(Record):
    id: int
    image: Image
    action: Action
    """`add`: the image seems to lack the tag. `remove`: the tag seems wrong."""
    tag: Tag
    instead: Tag | None
    """What a wrong tag should probably be. Accepting gives it too."""
    score: float
    """From 0 to 1; the queue begins with the highest."""
    source: str
    """What made it: `neighbours`, or a classifier."""
    status: Status
    by: str | None


class Queue(Record):
    source: str
    action: Action
    open: int


class SuggestionDecisions(Request):
    accept: list[Id] = Field(default=[], max_length=limits.SELECTED_IMAGES, examples=[[7, 9]])
    dismiss: list[Id] = Field(default=[], max_length=limits.SELECTED_IMAGES)
    reopen: list[Id] = Field(default=[], max_length=limits.SELECTED_IMAGES)
    """Back into the queue. The tags of an accepted one stay until their change is undone."""

    @model_validator(mode="after")
    def _one_decision_each(self) -> Self:
        if overlap(self.accept, self.dismiss, self.reopen):
            raise ValueError("a suggestion is named in more than one of accept, dismiss and reopen")
        return self


class TagAudit(Request):
    model_config = ConfigDict(json_schema_extra={"examples": [{"facet": "type"}]})

    facet: Label | None = None
    """Only the tags of this facet; every facet, and the tags without one, if omitted."""
    model: Text | None = None


class TagAuditResult(Record):
    doubtful: int
    """Tags that the image's neighbours speak against."""
    missing: int

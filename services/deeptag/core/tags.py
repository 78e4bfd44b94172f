from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from deeptag.core import limits
from deeptag.core.fields import Label, Record, Request, Text

SEPARATOR = "|"


def terms_of(path: str) -> list[str]:
    return [term.strip() for term in path.split(SEPARATOR) if term.strip()]


def as_term(name: str) -> str:
    """A separator in the name of a folder or a concept is text, not another level."""
    return name.replace(SEPARATOR, "\N{BROKEN BAR}")


def folded_path(path: str) -> str:
    """Fenced by separators, so that a substring test finds whole terms only."""
    return f"{SEPARATOR}{path.casefold()}{SEPARATOR}"


def folded_facet(facet: str | None) -> str:
    return (facet or "").casefold()


def _tidy_path(path: str) -> str:
    if not (parts := terms_of(path)):
        raise ValueError("a tag cannot be blank")
    return SEPARATOR.join(parts)


class TagSpec(Request, frozen=True):
    path: Annotated[Label, AfterValidator(_tidy_path)] = Field(examples=["Architecture|Stupa|Bell-shaped"])
    """From the broadest term to the narrowest, joined by `|`."""
    facet: Label | None = Field(default=None, examples=["type"])
    level: Label | None = None
    language: Text | None = None
    uri: Text | None = None
    """The concept in a thesaurus."""


def _as_spec(tag: Any) -> Any:
    """A tag may be a path, a `TagSpec`, or a tag as it was reported."""
    if isinstance(tag, dict):
        reported_only = {"name", "given_by", "image_count"}
        return {"path": tag.get("name")} | {
            field: value for field, value in tag.items() if field not in reported_only
        }
    return {"path": tag} if isinstance(tag, str) else tag


TagInput = Annotated[TagSpec, BeforeValidator(_as_spec, json_schema_input_type=str | TagSpec)]


class Tag(Record):
    name: str
    """The last part of the path."""
    path: str
    facet: str | None = None
    level: str | None = None
    language: str | None = None
    uri: str | None = None


class ImageTag(Tag):
    given_by: str


class TagCount(Tag):
    image_count: int


class TagEdit(Record):
    change: int
    """The number of the change that made this edit; undoing it undoes all of that change's tag edits."""
    tag: Tag
    added: bool
    by: str
    at: datetime


class UndoneEdits(Record):
    undone: int


class Renaming(Request):
    """Several tags, or a new name that is already in use, make it a merge."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"tags": ["Chedi", "Stuppa"], "to": "Architecture|Stupa"}]}
    )

    tags: list[TagInput] = Field(min_length=1, max_length=limits.FILTER_TERMS)
    """By whole path; in any facet unless one is given. Their narrower tags follow."""
    to: TagInput
    """Each stays in its facet unless one is given here."""


class Renamed(Record):
    tags: int
    """Counting the narrower ones."""
    images: int
    change: int | None
    """The number by which to undo it; null if nothing changed."""

"""Thesauri: concepts with URIs, parents and labels in several languages."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from pydantic import Field

from deeptag.core.fields import Label, Record, Request, Text, composed
from deeptag.core.tags import TagSpec, as_term

LOAD_VOCABULARY = "load-vocabulary"
CONCEPTS = 1_000_000
NAMES = 5_000_000

NameKind = Literal["uri", "preferred", "alternative", "hidden"]
Name = tuple[NameKind, str, str | None]
"""Its kind, its text and its language."""


class Vocabulary(Record):
    name: str = Field(examples=["aat"])
    concepts: int
    languages: list[str]
    loaded_at: datetime


class VocabularyLoad(Request):
    name: Label
    filename: str
    digest: str
    encoding: Text | None = None


class VocabularyResult(Record):
    vocabulary: Vocabulary
    labels: int
    warnings: list[str]


class ConceptLabel(Record):
    text: str
    language: str | None
    preferred: bool


class ConceptRef(Record):
    label: str
    """The preferred one, in the language asked for if there is one."""
    uri: str | None


class Concept(ConceptRef):
    vocabulary: str
    labels: list[ConceptLabel]
    broader: list[ConceptRef]
    narrower_count: int
    tag: TagSpec
    """To give to images, or to filter by."""


@dataclass
class Thesaurus:
    """As read from a file. A concept is its place in `names`."""

    names: list[list[Name]] = field(default_factory=list)
    parents: dict[int, list[int]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def is_uri(text: str) -> bool:
    return text.lower().startswith(("http://", "https://", "urn:", "ark:"))


def folded_name(text: str) -> str:
    """As a term of a tag's path is folded. A URI is the same under http and https."""
    folded = composed(text).strip().casefold()
    return folded.replace("https:", "http:", 1).rstrip("/") if is_uri(folded) else as_term(folded)

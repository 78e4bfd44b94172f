from typing import Annotated, Any, Self

from pydantic import Field, StrictFloat, field_validator, model_validator

from deeptag.core import limits
from deeptag.core.fields import Id, Label, Request, Text
from deeptag.core.tags import TagInput

LEAST_PROBABILITY = 0.01
"""Predictions below it are not kept."""

Value = bool | int | float | Label
Bound = StrictFloat | Label
TagTerms = Annotated[list[TagInput], Field(max_length=limits.FILTER_TERMS)]


class Range(Request):
    """Numbers compare as numbers; text compares as text, which suits ISO dates."""

    gte: Bound | None = None
    gt: Bound | None = None
    lte: Bound | None = None
    lt: Bound | None = None


class Predicted(Request):
    """By a classifier that has classified the collection. Pictures unlike any of its classes never match."""

    classifier: Label
    version: int | None = Field(default=None, ge=1, le=2**30)
    """If omitted, the latest that has classified the collection."""
    label: Label
    min_probability: float = Field(default=0.5, ge=LEAST_PROBABILITY, le=1)


class Filter(Request):
    """An image must meet every part that is given. A tag matches in any letter case, with its narrower terms."""

    tags: TagTerms = Field(default=[], examples=[["Stupa"]])
    """Has all of these."""
    any_tags: TagTerms | None = None
    """Has at least one of these."""
    without_tags: TagTerms = []
    """Has none of these."""
    metadata: dict[Label, Value | list[Value] | Range] = Field(
        default={},
        max_length=limits.FILTER_TERMS,
        examples=[{"province": "Sukhothai", "year": {"gte": 1950}}],
    )
    """By dotted key: a value, a list of allowed values, or a range."""
    objects: list[Label] | None = Field(default=None, max_length=limits.FILTER_VALUES)
    """Shows at least one of these objects."""
    ids: list[Id] | None = Field(default=None, max_length=limits.SELECTED_IMAGES)
    """Is one of these images."""
    predicted: Predicted | None = None
    external_id: Text | None = None
    filename: Label | None = None
    name_contains: Label | None = None
    """Its file name or its external id holds this text, with A to Z in either case."""

    @field_validator("metadata", mode="before")
    @classmethod
    def _keys_are_dotted(cls, metadata: Any) -> Any:
        for key, wanted in metadata.items() if isinstance(metadata, dict) else ():
            if isinstance(wanted, dict) and (
                inner := next(iter(wanted.keys() - Range.model_fields.keys()), None)
            ):
                raise ValueError(f"write a nested key as '{key}.{inner}'; a range takes gt, gte, lt and lte")
        return metadata

    @model_validator(mode="after")
    def _few_enough_values(self) -> Self:
        if (
            sum(len(wanted) for wanted in self.metadata.values() if isinstance(wanted, list))
            > limits.FILTER_VALUES
        ):
            raise ValueError(f"a filter lists at most {limits.FILTER_VALUES} metadata values")
        return self

    @property
    def keeps_everything(self) -> bool:
        return not self.model_dump(exclude_defaults=True)

"""The constrained values that requests and records are made of."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from deeptag.core import limits

Item = TypeVar("Item")


def composed(text: str) -> str:
    """macOS and some exports spell "é" as two code points; both spellings must be one name."""
    return unicodedata.normalize("NFC", text)


Text = Annotated[str, StringConstraints(min_length=1, max_length=limits.TEXT_LENGTH, pattern=r"^[^\x00]*$")]
Label = Annotated[Text, AfterValidator(composed)]
LongText = Annotated[str, StringConstraints(min_length=1, max_length=16_384, pattern=r"^[^\x00]*$")]
Id = Annotated[int, Field(ge=1, le=2**53)]
Precision = Literal["auto", "float32"]


def explained(errors: Sequence[Mapping[str, Any]], skip: int = 0) -> str:
    """Pydantic's errors in a line, without the first `skip` parts of each one's place."""

    def one(error: Mapping[str, Any]) -> str:
        place = ".".join(str(part) for part in error["loc"][skip:] if "[" not in str(part))
        message: str = error["msg"].removeprefix("Value error, ")
        return f"{place[:200]}: {message}" if place else message

    return "; ".join(map(one, errors[:5]))


class Record(BaseModel):
    """Something the service reports. Unknown fields pass, so an older client can read a newer server."""

    model_config = ConfigDict(use_attribute_docstrings=True, defer_build=True)


class Request(Record):
    """Something a caller asks for. A misspelt field is refused, because ignoring it changes the answer."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=False)


class Page(BaseModel, Generic[Item], defer_build=True):
    # No `Record`: pydantic would search every loaded module for the docstrings of each kind of page.
    items: list[Item]
    next_cursor: str | None = Field(
        default=None, description="Pass as `cursor` for the next page; null on the last."
    )

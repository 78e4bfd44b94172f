"""The constrained values that requests and records are made of."""

import ast
import inspect
import itertools
import sys
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, GetJsonSchemaHandler, StringConstraints
from pydantic_core import CoreSchema

from deeptag.core import limits

Item = TypeVar("Item")


def composed(text: str) -> str:
    """macOS and some exports spell "é" as two code points; both spellings must be one name."""
    return unicodedata.normalize("NFC", text)


def overlap(*lists: Sequence[int]) -> bool:
    distinct = list(map(set, lists))
    return sum(map(len, distinct)) > len(set.union(*distinct))


Text = Annotated[str, StringConstraints(min_length=1, max_length=limits.TEXT_LENGTH, pattern=r"^[^\x00]*$")]
Label = Annotated[Text, AfterValidator(composed)]
LongText = Annotated[str, StringConstraints(min_length=1, max_length=16_384, pattern=r"^[^\x00]*$")]
Id = Annotated[int, Field(ge=1, le=2**53)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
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

    model_config = ConfigDict(defer_build=True)

    @classmethod
    def __get_pydantic_json_schema__(
        cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        """`use_attribute_docstrings` would read each class's source at every start, and not just for the API's docs."""
        schema = handler(core_schema)
        properties = handler.resolve_ref_schema(schema).get("properties", {})
        for base in cls.__mro__:
            for name, text in _field_docstrings(base).items() if issubclass(base, Record) else ():
                properties.get(name, {}).setdefault("description", text)
        return schema


@cache
def _field_docstrings(record: type) -> dict[str, str]:
    (definition,) = (
        node for node in _parsed(record.__module__) if getattr(node, "name", None) == record.__name__
    )
    return {
        ast.unparse(field.target): inspect.cleandoc(ast.literal_eval(text.value))
        for field, text in itertools.pairwise(ast.iter_child_nodes(definition))
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }


@cache
def _parsed(module: str) -> list[ast.stmt]:
    return ast.parse(inspect.getsource(sys.modules[module])).body


class Request(Record):
    """Something a caller asks for. A misspelt field is refused, because ignoring it changes the answer."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Page(BaseModel, Generic[Item], defer_build=True):
    items: list[Item]
    next_cursor: str | None = Field(
        default=None, description="Pass as `cursor` for the next page; null on the last."
    )

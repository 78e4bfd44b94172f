from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StringConstraints

from deeptag.core.fields import Precision, Record, Request, Text, composed
from deeptag.core.models import AvailableModel as AvailableModel


def _addressable(name: str) -> str:
    if not name.strip(". "):
        raise ValueError("a collection's name needs more than dots and spaces")
    if "/" in name or "\\" in name or not name.replace("\u200c", "").replace("\u200d", "").isprintable():
        raise ValueError("a collection's name cannot hold slashes or control characters")
    return composed(name)


CollectionName = Annotated[str, StringConstraints(min_length=1, max_length=128), AfterValidator(_addressable)]

DuplicatePolicy = Literal["allow", "flag", "refuse"]


class NewCollection(Request):
    name: CollectionName = Field(examples=["stupas"])
    models: list[Text] | None = Field(default=None, max_length=32, examples=[["dinov2-small", "resnet50"]])
    """Backbones that embed every image; the first is the collection's default. `dinov2-small` if omitted."""
    precision: Precision | None = None
    """`auto` uses int8 where it is faster and agrees with float32. The server's setting if omitted."""
    duplicate_policy: DuplicatePolicy = "allow"
    """What happens to a new image that duplicates a stored one."""


class CollectionChange(Request):
    precision: Precision | None = Field(default=None, examples=["float32"])
    """Applies to pictures embedded from now on."""
    duplicate_policy: DuplicatePolicy | None = None


class CollectionModel(Record):
    name: str
    revision: str
    """Names the weights and the preprocessing. Vectors of two revisions are never compared."""
    dimension: int
    ready: bool
    """False while the collection's images are still being embedded with it."""


class Collection(Record):
    name: str
    models: list[CollectionModel]
    precision: Precision
    duplicate_policy: DuplicatePolicy
    image_count: int
    created_at: datetime


class NewModel(Request):
    model: Text = Field(examples=["resnet50"])

from datetime import datetime
from typing import Annotated, Any

from pydantic import Field

from deeptag.core import limits
from deeptag.core.fields import Label, Record, Request
from deeptag.core.metadata import Metadata
from deeptag.core.tags import ImageTag, TagInput

Tags = Annotated[list[TagInput], Field(max_length=limits.LABELS_PER_IMAGE)]
Objects = Annotated[list[Label], Field(max_length=limits.LABELS_PER_IMAGE)]


class ImageRef(Record):
    id: int = Field(examples=[42])
    filename: str = Field(examples=["wat-mahathat-03.jpg"])
    external_id: str | None = Field(default=None, examples=["1985.20.23-24"])


class Picture(Record):
    """One version of an image's bytes. An image loaded as a bare vector has only the version number."""

    version: int = 1
    sha256: str | None = None
    byte_size: int | None = None
    width: int | None = None
    """Upright and at full size, like `height`."""
    height: int | None = None
    media_type: str | None = None


class Image(Picture, ImageRef):
    source: str | None = None
    """Where it came from: a `file:` URI for an import, `upload:` and the caller's name for it otherwise."""
    tags: list[ImageTag] = []
    objects: list[str] = []
    metadata: dict[str, Any] = {}
    restricted: bool = False
    created_at: datetime


class ImageChange(Request):
    """Fields that are omitted stay as they are."""

    tags: Tags | None = None
    """Replaces all tags."""
    add_tags: Tags = Field(default=[], examples=[["Architecture|Stupa|Bell-shaped"]])
    remove_tags: Tags = []
    """By whole path; in any facet unless one is given."""
    metadata: Metadata | None = Field(default=None, examples=[{"year": 1962}])
    """Merged into the metadata by top-level key; null removes a key."""
    objects: Objects | None = None
    """Replaces the list of objects that the image shows."""
    restricted: bool | None = None


class StoredVector(Record):
    model: str
    revision: str
    precision: str | None
    """Null for a vector loaded from a file that does not say."""
    vector: list[float]

"""Requests to import from the web."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from deeptag.core import limits
from deeptag.core.fields import Label, LongText, Request, Text
from deeptag.core.images import Objects, Tags
from deeptag.core.metadata import Metadata
from deeptag.core.urls import WebUrl

URL_IMPORT = "url-import"
IIIF_IMPORT = "iiif-import"
UPLOADED_IIIF_IMPORT = "iiif-file-import"
COMMONS_IMPORT = "commons-import"

Licence = Literal["cc0", "public-domain", "cc-by", "cc-by-sa", "free-art", "gfdl", "other"]


class FetchOptions(Request):
    tags: Tags = []
    """Given to every image."""
    again: bool = False
    """Also fetch images that are stored or were deleted. Changed bytes make a new version."""


class UrlEntry(Request):
    url: LongText
    filename: Label | None = None
    """The URL's last part if omitted."""
    external_id: Text | None = None
    tags: Tags = []
    objects: Objects = []
    metadata: Metadata = {}


def _as_entry(entry: Any) -> Any:
    return {"url": entry} if isinstance(entry, str) else entry


class UrlImport(FetchOptions):
    urls: list[Annotated[UrlEntry, BeforeValidator(_as_entry, json_schema_input_type=str | UrlEntry)]] = (
        Field(
            min_length=1, max_length=limits.PATHS_PER_IMPORT, examples=[["https://museum.example/stupa.jpg"]]
        )
    )


class IiifOptions(FetchOptions):
    size: int = Field(default=2000, ge=64, le=8000)
    """The longer side to ask for, in pixels. A service that cannot scale gives its nearest size."""
    limit: int = Field(default=100_000, ge=1, le=limits.PATHS_PER_IMPORT)
    """The most images to take."""


class IiifImport(IiifOptions):
    url: WebUrl = Field(examples=["https://museum.example/iiif/collection.json"])
    """A manifest or a collection, of Presentation 2 or 3."""


class UploadedIiif(IiifOptions):
    filename: str
    digest: str
    """Of the file among the jobs' inputs."""


class CommonsImport(FetchOptions):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"category": "Stupas in Thailand", "contact": "it@museum.example"}]}
    )

    category: Label = Field(pattern=r"^[^|\x00-\x1f]+$")
    """Its name, with or without `Category:`, or the URL of its page."""
    depth: int = Field(default=3, ge=0, le=20)
    """Levels of subcategories to follow."""
    exclude: list[Label] = Field(default=[], max_length=1000)
    """Subcategories not to enter."""
    licences: list[Licence] = Field(
        default=["cc0", "public-domain", "cc-by", "cc-by-sa", "free-art"], min_length=1
    )
    width: Literal[500, 960, 1280, 1920, 3840] | None = None
    """Take Commons' reduced copies of this width instead of the originals."""
    limit: int = Field(default=10_000, ge=1, le=limits.PATHS_PER_IMPORT)
    """The most files to take."""
    contact: str | None = Field(default=None, pattern=r"^[ -~]+$", max_length=200)
    """An email address or URL, which Wikimedia requires of every program. `DEEPTAG_CONTACT` if omitted."""
    api: WebUrl = "https://commons.wikimedia.org/w/api.php"

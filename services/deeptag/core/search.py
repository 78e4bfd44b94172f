"""What the search service is asked, and what it answers."""

from typing import Self

from pydantic import ConfigDict, Field, model_validator

from deeptag.core import limits
from deeptag.core.box import Box
from deeptag.core.fields import Id, Label, Record, Request, Text
from deeptag.core.filters import Filter
from deeptag.core.images import Image


class SearchOptions(Request):
    k: int = Field(default=10, ge=1, le=limits.HITS)
    model: Text | None = None
    """One of the collection's backbones. If omitted, its first; for `text`, its first that embeds text."""
    filter: Filter | None = None
    box: Box | None = None
    """Search for this part of the query image."""
    one_per_object: bool = False
    """Leave out a hit that shows an object which a better hit already shows."""
    verify: bool = False
    """Put first the images whose pixels match the query's, such as the painting in a visitor's photo."""


class SearchQuery(SearchOptions):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"image_id": 42, "k": 5, "filter": {"tags": ["Stupa"]}}]}
    )

    image_id: Id | None = None
    """A stored image, which is itself left out of the hits."""
    vector: list[float] | None = None
    text: Text | None = None
    """A phrase that describes the pictures wanted. The collection needs `siglip2-base`."""

    @model_validator(mode="after")
    def _one_query(self) -> Self:
        if sum(query is not None for query in (self.image_id, self.vector, self.text)) != 1:
            raise ValueError("give exactly one of image_id, vector and text")
        if self.text is not None and not self.text.strip():
            raise ValueError("text: it is blank")
        if (self.box or self.verify) and self.image_id is None:
            raise ValueError("box and verify need a picture: give image_id, or upload one")
        return self


class Hit(Image):
    score: float = Field(examples=[0.87])
    """The cosine of the image's vector to the query's."""
    verified: float | None = None
    """With `verify`: how strongly the pixels match, and 0 if they do not."""


class Hits(Record):
    model: str
    hits: list[Hit]


class NameOptions(Request):
    facet: Label | None = None
    """Suggest only tags of this facet."""
    limit: int = Field(default=5, ge=1, le=100)
    """For each cluster."""


class NameSuggestion(Record):
    name: str
    path: str
    facet: str | None
    score: float = Field(examples=[0.04])
    """The tag's mean cosine to the cluster's images, less the average of the same over the other clusters."""


class ClusterNames(Record):
    number: int
    suggestions: list[NameSuggestion]


class NameSuggestions(Record):
    model: str
    """The backbone that compared tags with pictures, which need not be the run's."""
    clusters: list[ClusterNames]

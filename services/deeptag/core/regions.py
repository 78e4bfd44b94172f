"""Boxes on images."""

from datetime import datetime

from pydantic import ConfigDict

from deeptag.core.box import Box
from deeptag.core.fields import Record, Request
from deeptag.core.images import Tags
from deeptag.core.tags import Tag


class NewRegion(Request):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"box": {"x": 40, "y": 10, "width": 200, "height": 150}, "tags": ["Niche"]}]
        }
    )

    box: Box
    tags: Tags = []


class Region(Record):
    id: int
    image_id: int
    version: int
    """The picture that it was drawn on."""
    box: Box
    tags: list[Tag]
    by: str
    at: datetime

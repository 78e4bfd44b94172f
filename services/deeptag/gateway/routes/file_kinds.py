"""Lets the web app pass over the same files in a dropped folder as an import would."""

from pathlib import PurePosixPath
from typing import Literal

from pydantic import Field

from deeptag.core import limits
from deeptag.core.fields import LongText, Record, Request
from deeptag.gateway.parameters import router_for
from deeptag.imaging.formats import IMAGE_SUFFIXES, is_litter

router = router_for("Adding images")

Kind = Literal["image", "litter", "other"]


class Paths(Request):
    paths: list[LongText] = Field(max_length=limits.FILTER_VALUES)


class Kinds(Record):
    kinds: list[Kind]


@router.post("/file-kinds", include_in_schema=False)
def tell_file_kinds(request: Paths) -> Kinds:
    return Kinds(kinds=[_kind_of(PurePosixPath(path)) for path in request.paths])


def _kind_of(path: PurePosixPath) -> Kind:
    if any(map(is_litter, path.parts)):
        return "litter"
    # Only its bytes can tell what a file is that was chosen by itself, or has no suffix.
    return "image" if len(path.parts) == 1 or path.suffix.lower() in {*IMAGE_SUFFIXES, ""} else "other"

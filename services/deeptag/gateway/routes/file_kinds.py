"""Lets the web app sort the files of a dropped folder as an import would."""

from pathlib import PurePosixPath
from typing import Literal

from pydantic import Field

from deeptag.core import limits
from deeptag.core.fields import LongText, Record, Request
from deeptag.core.keywords import is_sidecar, sidecars_by_owner
from deeptag.gateway.parameters import router_for
from deeptag.imaging.formats import IMAGE_SUFFIXES, is_litter

router = router_for("Adding images")

Kind = Literal["image", "sidecar", "litter", "other"]


class Paths(Request):
    paths: list[LongText] = Field(max_length=limits.PATHS_PER_IMPORT)


class Kinds(Record):
    kinds: list[Kind]
    sidecars: dict[str, list[str]]
    """By the path of their picture."""


@router.post("/file-kinds", include_in_schema=False)
def tell_file_kinds(request: Paths) -> Kinds:
    kinds = [_kind_of(PurePosixPath(path)) for path in request.paths]
    wanted = [path for path, kind in zip(request.paths, kinds, strict=True) if kind in ("image", "sidecar")]
    return Kinds(kinds=kinds, sidecars=sidecars_by_owner(wanted))


def _kind_of(path: PurePosixPath) -> Kind:
    if any(map(is_litter, path.parts)):
        return "litter"
    if is_sidecar(path.name):
        return "sidecar"
    # Only its bytes can tell what a file is that was chosen by itself, or has no suffix.
    return "image" if len(path.parts) == 1 or path.suffix.lower() in {*IMAGE_SUFFIXES, ""} else "other"

"""What each column of a sheet means."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from deeptag.core.errors import InvalidInput
from deeptag.core.sheets import column_key

KEYS = ("id", "external_id", "filename", "url", "object")
CORNER, SIDES, FAR_CORNER, FRAME = (
    ("box_x", "box_y"),
    ("box_w", "box_h"),
    ("box_x2", "box_y2"),
    ("width", "height"),
)
TAG_DETAILS = ("facet", "level", "language", "uri")
REMAINDER = "more_metadata"
"""The heading under which an export puts, as JSON, the metadata that has no column of its own."""

_SINGLE = ("id", "external_id", "filename", "url", "source", "sha256", "restricted")
_SINGLE_ROLES = (*_SINGLE, *CORNER, *SIDES, *FAR_CORNER, *FRAME, *TAG_DETAILS)
_NAMED_ROLES = ("tags", "metadata", "json")
_OTHER_ROLES = ("tag", "object", "group", "ignore")

# Of the headings for a role, the first that a sheet has takes it.
_FIRST_OF = {
    "filename": "filename file image imagefile imagefilename imagename imagepath filepath path photo picture img",
    "external_id": "externalid externalidentifier",
    "object": "objects object objectnumber accessionnumber inventorynumber accessionno objectno accession objectid",
    "restricted": "restricted isrestricted",
}
_IMAGE_URLS = "imageurl imagelink imageuri fileurl downloadurl photourl"
_TAGS = "tags tag keywords keyword subjects subject"
_FACETS = "pang label labels class category categories"
_GROUPS = {"instanceid": "instance_id", "group": "group", "fold": "fold", "split": "split"}
# Tried in turn when nothing else names the image.
_LAST_RESORTS = (("url", "url link"), ("external_id", "identifier id imageid"))
_BOXES = {
    "boxx boxy boxw boxh": SIDES,
    "boxx boxy boxwidth boxheight": SIDES,
    "bboxx bboxy bboxw bboxh": SIDES,
    "x y w h": SIDES,
    "xmin ymin xmax ymax": FAR_CORNER,
    "x1 y1 x2 y2": FAR_CORNER,
}
_OUR_EXPORT = {"id": "id", "sha256": "sha256", "source": "source"}
_OUR_EXPORT |= dict.fromkeys(("width", "height", "name", "givenby"), "ignore")

HEADINGS = frozenset(
    " ".join(
        [*_FIRST_OF.values(), _IMAGE_URLS, _TAGS, _FACETS, *_GROUPS, *_BOXES, *_OUR_EXPORT, *TAG_DETAILS]
    ).split()
    + " ".join(
        [*(names for _, names in _LAST_RESORTS), "imagewidth imageheight", column_key(REMAINDER)]
    ).split()
)
"""All that can have another role than metadata unless they are given one, as column keys."""


class Role(NamedTuple):
    kind: str
    name: str | None = None
    """The facet of tags, or the key of metadata."""

    def __str__(self) -> str:
        return f"{self.kind}:{self.name}" if self.name else self.kind


Roles = dict[str, list[Role]]
"""By heading, in the order of the columns."""


def mapped(header: Sequence[str], given: Mapping[str, str | list[str]]) -> Roles:
    headings = {column_key(heading): heading for heading in header}
    chosen: Roles = {}
    for heading, roles in given.items():
        if column_key(heading) not in headings:
            raise InvalidInput(f"it has no column '{heading}', only: {', '.join(header)}")
        chosen[column_key(heading)] = [_role(role) for role in ([roles] if isinstance(roles, str) else roles)]
    _infer(headings, chosen)
    roles_of = {
        heading: [_completed(role, heading) for role in chosen.get(key, [Role("metadata")])]
        for key, heading in headings.items()
    }
    _check(roles_of)
    return roles_of


def _role(text: str) -> Role:
    kind, _, name = (part.strip() for part in text.partition(":"))
    if kind not in (_NAMED_ROLES if name else (*_NAMED_ROLES, *_OTHER_ROLES, *_SINGLE_ROLES)):
        known = ", ".join([*_SINGLE_ROLES, *_OTHER_ROLES, "tags[:FACET]", "metadata[:KEY]", "json[:KEY]"])
        raise InvalidInput(f"'{text}' is not a role for a column; there are: {known}")
    return Role(kind, name or None)


def _completed(role: Role, heading: str) -> Role:
    return Role("metadata", role.name or heading) if role.kind in ("metadata", "group") else role


def _infer(headings: dict[str, str], chosen: Roles) -> None:
    def has(*kinds: str) -> bool:
        return any(role.kind in kinds for roles in chosen.values() for role in roles)

    def first(names: str, *roles: str) -> None:
        free = (name for name in names.split() if name in headings and name not in chosen)
        if (name := next(free, None)) and not has(roles[0]):
            chosen[name] = list(map(Role, roles))

    for names, far in _BOXES.items():
        if set(names.split()) <= headings.keys():
            for name, role in zip(names.split(), (*CORNER, *far), strict=True):
                first(name, role)
            break
    for side in FRAME if has(*CORNER) else ():
        first(f"image{side} {side}", side)
    if {"id", "filename", "externalid", "sha256"} <= headings.keys():
        chosen.update(
            {key: [Role(role)] for key, role in _OUR_EXPORT.items() if key not in chosen and key in headings}
        )
    if {"tag", "facet"} <= headings.keys():
        for detail in ("tag", *TAG_DETAILS):
            first(detail, detail)
    for role, names in _FIRST_OF.items():
        first(names, role)
    first(_IMAGE_URLS, "url", "metadata")
    for role, names in _LAST_RESORTS:
        if not has(*KEYS):
            first(names, role)
    for key, heading in headings.items():
        if key not in chosen and (roles := _by_heading(key, heading)):
            chosen[key] = roles


def _by_heading(key: str, heading: str) -> list[Role]:
    if heading.partition(":")[0] in _NAMED_ROLES and ":" in heading:
        return [_role(heading)]
    if key in _GROUPS:
        # An instance is one statue: both the thing that a picture shows, and a group to keep within one fold.
        return [Role("metadata", _GROUPS[key]), *[Role("object")] * (key == "instanceid")]
    if key in _FACETS.split():
        return [Role("tags", key)]
    if re.sub(r"\(?\d+\)?$", "", key) in _TAGS.split():
        return [Role("tags")]
    return [Role("json")] if key == column_key(REMAINDER) else []


def _check(roles_of: Roles) -> None:
    kinds = [role.kind for roles in roles_of.values() for role in roles]
    if not set(KEYS).intersection(kinds):
        raise InvalidInput(
            "no column names the image; give one the role filename, external_id, object or url. "
            f"The columns are: {', '.join(roles_of)}"
        )
    if repeated := next((kind for kind in _SINGLE_ROLES if kinds.count(kind) > 1), None):
        raise InvalidInput(f"only one column may have the role {repeated}")
    box = set(kinds) & {*CORNER, *SIDES, *FAR_CORNER}
    if box not in (set(), {*CORNER, *SIDES}, {*CORNER, *FAR_CORNER}):
        raise InvalidInput(
            "a box needs the roles box_x and box_y, with box_w and box_h or with box_x2 and box_y2"
        )

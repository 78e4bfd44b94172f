"""A row's box, in the pixels of its image."""

import re
from collections.abc import Mapping, Sequence

from deeptag.core.box import Box
from deeptag.core.errors import InvalidInput
from deeptag.core.images import Image
from deeptag.ingestion.sheets.mapping import CORNER, FAR_CORNER, FRAME, SIDES

# Annotation tools let a box stray a little past the edge, and resizing rounds each side.
_SLACK = 0.02
# A comma may be a decimal mark, except where it could as well separate thousands.
_NUMBER = re.compile(
    r"(?![-+]?[1-9]\d{0,2},\d{3}$)[-+]?(\d{1,9}([.,]\d*)?|[.,]\d+)(e[-+]?\d\d?)?", re.ASCII | re.I
)
_THOUSANDS = re.compile(r"[1-9]\.\d{3}")


def numbers_of(said: Mapping[str, str]) -> tuple[list[float], list[float]] | None:
    """The box's left, top, right and bottom, and the size that they refer to if the row gives it."""
    if not any(name in said for name in (*CORNER, *SIDES, *FAR_CORNER)):
        return None
    cells = [said[name] for name in (*CORNER, *SIDES, *FAR_CORNER, *FRAME) if name in said]
    pointed = [cell for cell in cells if "." in cell]
    if pointed and all(map(_THOUSANDS.fullmatch, pointed)):
        raise InvalidInput(
            f"'{pointed[0]}' could be a decimal or thousands; write thousands without a separator"
        )
    by_corners = any(name in said for name in FAR_CORNER)
    left, top, across, down = _numbers(said, (*CORNER, *(FAR_CORNER if by_corners else SIDES)))
    edges = [left, top, across, down] if by_corners else [left, top, left + across, top + down]
    frame = _numbers(said, FRAME) if any(name in said for name in FRAME) else []
    if edges[2] <= left or edges[3] <= top or min(frame, default=1) <= 0:
        raise InvalidInput("the box is empty, or its image's size is")
    return edges, frame


def box_on(picture: Image, said: Mapping[str, str]) -> Box | None:
    if (numbers := numbers_of(said)) is None:
        return None
    if not (picture.width and picture.height):
        raise InvalidInput(f"{picture.filename} was loaded as a vector and has no picture to draw on")
    (edges, frame), size = numbers, (picture.width, picture.height)
    if max(edges) <= 1 + _SLACK:
        frame = [1, 1]
    elif frame and abs(frame[0] * size[1] / size[0] - frame[1]) > 1 + _SLACK * frame[1]:
        raise InvalidInput(
            f"the box was drawn on a picture of {frame[0]:g} x {frame[1]:g}, but {picture.filename} has another "
            f"shape, {size[0]} x {size[1]}; it may have been turned or cropped"
        )
    shares = [edge / side for edge, side in zip(edges, 2 * list(frame or size), strict=True)]
    left, top, right, bottom = (
        round(min(max(share, 0), 1) * side) for share, side in zip(shares, 2 * size, strict=True)
    )
    if min(shares) < -_SLACK or max(shares) > 1 + _SLACK or left == right or top == bottom:
        raise InvalidInput(
            f"the box is not inside {picture.filename}, which has {size[0]} x {size[1]} pixels"
        )
    return Box(left, top, right - left, bottom - top)


def _numbers(said: Mapping[str, str], names: Sequence[str]) -> list[float]:
    for name in names:
        if not _NUMBER.fullmatch(said.get(name, "")):
            raise InvalidInput(
                f"{name} must be a plain number such as 1024 or 12.5, not '{said.get(name, '')[:60]}'"
            )
    return [float(said[name].replace(",", ".")) for name in names]

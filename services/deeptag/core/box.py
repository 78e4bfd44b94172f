from dataclasses import dataclass


@dataclass(frozen=True)
class Box:
    """A rectangle in pixels of the upright, full-size image, measured from its top left corner."""

    x: int
    y: int
    width: int
    height: int

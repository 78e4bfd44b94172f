"""What the pixels showed about two pictures, in a form that workers return and the catalogue keeps."""

from dataclasses import dataclass, replace
from typing import Literal

from deeptag.search.verification.turns import rotation_back

Fractions = tuple[float, float, float, float]
"""x, y, width and height, as shares of a picture's width and height."""

_WHOLE: Fractions = (0, 0, 1, 1)


@dataclass(frozen=True)
class Finding:
    relation: Literal["identical", "copy", "another_shot"]
    score: float
    mirrored: bool = False
    rotation: float = 0
    scale: float = 1
    """A length in b as a share of b's width, over the same length as a share of a's width."""
    box_a: Fractions = _WHOLE
    box_b: Fractions = _WHOLE
    more_in_a: bool = False
    """The picture goes on outside the shared area, as it does in the master of a crop but not on a mount."""
    more_in_b: bool = False

    def swapped(self) -> "Finding":
        rotation = rotation_back(self.rotation, self.mirrored)
        sides = {
            "box_a": self.box_b,
            "box_b": self.box_a,
            "more_in_a": self.more_in_b,
            "more_in_b": self.more_in_a,
        }
        return replace(self, rotation=rotation, scale=1 / self.scale, **sides)  # type: ignore[arg-type]

    @property
    def in_register(self) -> bool:
        """Whole frame on whole frame, so that the two may be the same pixels."""
        whole = min(*self.box_a[2:], *self.box_b[2:]) > 0.99
        return self.relation == "copy" and whole and not self.mirrored and abs(self.rotation) < 0.2


IDENTICAL = Finding("identical", 1)

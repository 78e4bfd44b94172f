from dataclasses import dataclass


@dataclass(frozen=True)
class Box:
    """A rectangle in pixels of the upright, full-size image, measured from its top left corner."""

    x: int
    y: int
    width: int
    height: int

    def fits(self, width: int, height: int) -> bool:
        """It is not empty, and lies inside an image of that size."""
        return 0 <= self.x < self.x + self.width <= width and 0 <= self.y < self.y + self.height <= height

"""Cutting a picture into tiles. Plain geometry."""

from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True)
class Rect:
    """`bottom` and `right` are just outside it."""

    top: int
    left: int
    bottom: int
    right: int

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def area(self) -> int:
        return max(0, self.height) * max(0, self.width)

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def __and__(self, other: "Rect") -> "Rect":
        return Rect(
            max(self.top, other.top),
            max(self.left, other.left),
            min(self.bottom, other.bottom),
            min(self.right, other.right),
        )

    def grown(self, margin: int) -> "Rect":
        return Rect(self.top - margin, self.left - margin, self.bottom + margin, self.right + margin)

    def inside(self, outer: "Rect") -> "Rect":
        """The same place, measured from the corner of `outer`."""
        return Rect(
            self.top - outer.top, self.left - outer.left, self.bottom - outer.top, self.right - outer.left
        )

    def enlarged(self, factor: int) -> "Rect":
        return Rect(self.top * factor, self.left * factor, self.bottom * factor, self.right * factor)

    def shrunk(self, factor: int) -> "Rect":
        """The smallest rectangle that covers this one in a picture `factor` times smaller."""
        return Rect(
            self.top // factor, self.left // factor, -(-self.bottom // factor), -(-self.right // factor)
        )


def split(area: Rect, side: int, alignment: int) -> list[Rect]:
    """Tiles of about equal size, row by row, at most `side` long and cut at multiples of `alignment`."""

    def cuts(start: int, end: int) -> list[int]:
        units = -(-(end - start) // alignment)
        count = -(-units // max(1, side // alignment))
        return [start + units * index // count * alignment for index in range(count)] + [end]

    return [
        Rect(top, left, bottom, right)
        for top, bottom in pairwise(cuts(area.top, area.bottom))
        for left, right in pairwise(cuts(area.left, area.right))
    ]

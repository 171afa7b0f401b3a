"""Cutting a picture into tiles. Plain geometry."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from itertools import pairwise, product

import numpy as np

_OVERHEAD = 10_000  # what starting a tile costs, in pixels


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


class Grid:
    """Tiles that can be looked up by place."""

    def __init__(self, tiles: Sequence[Rect]) -> None:
        self.tiles = tuple(tiles)
        self._edges = np.array([astuple(tile) for tile in tiles]).T

    def overlapping(self, area: Rect) -> list[Rect]:
        tops, lefts, bottoms, rights = self._edges
        meets = (tops < area.bottom) & (lefts < area.right) & (bottoms > area.top) & (rights > area.left)
        return [self.tiles[index] for index in np.flatnonzero(meets)]


def split(area: Rect, side: int, alignment: int = 1, margin: int = 0, threads: int = 1) -> list[Rect]:
    """Tiles of at most about `side`² pixels, row by row, cut at multiples of `alignment`.

    Of the grids that would do, it is the one that `threads` finish soonest, margins counted.
    """
    tall, wide = (-(-length // alignment) for length in (area.height, area.width))

    def cost(grid: tuple[int, int]) -> float:
        rows, columns = grid
        height = area.height / rows + margin * min(rows - 1, 2)
        width = area.width / columns + margin * min(columns - 1, 2)
        return -(-rows * columns // threads) * (height * width + _OVERHEAD)

    def counts(length: int, units: int) -> range:
        usual = -(-length // side)
        return range(max(1, min(usual * 3 // 4, units)), min(usual + threads, units) + 1)

    grids = list(product(counts(area.height, tall), counts(area.width, wide)))
    rows, columns = min([g for g in grids if area.area <= g[0] * g[1] * side**2] or grids[-1:], key=cost)
    tops = [area.top + tall * row // rows * alignment for row in range(rows)]
    lefts = [area.left + wide * column // columns * alignment for column in range(columns)]
    return [
        Rect(top, left, bottom, right)
        for top, bottom in pairwise([*tops, area.bottom])
        for left, right in pairwise([*lefts, area.right])
    ]

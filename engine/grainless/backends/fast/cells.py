"""Where the cells of 4×4 pixels lie, in pictures of one size that follow each other in memory."""

from typing import NamedTuple

from grainless.backends.fast.code import Code, Value

SIDE = 4


class Line(NamedTuple):
    """A row or a column that may lie past the picture's edge."""

    nearest: Value
    is_real: Value


class Corner(NamedTuple):
    first_row: Value
    """Of the cell's picture, counted through all the pictures."""
    top: Value
    left: Value


def cell_count(pictures: int, height: int, width: int) -> int:
    return pictures * -(-height // SIDE) * -(-width // SIDE)


class Cells:
    """For a function with the parameters "pictures", "height" and "width"."""

    def __init__(self, code: Code) -> None:
        self._height, self._width = code.given["height"], code.given["width"]
        self._down, self._across = ((size + (SIDE - 1)) // SIDE for size in (self._height, self._width))
        self.count = code.given["pictures"] * self._down * self._across

    def corner(self, cell: Value) -> Corner:
        """The last cell stands in for any after it."""
        index = cell.at_most(self.count - 1)
        row = index // self._across
        return Corner(row // self._down * self._height, row % self._down * SIDE, index % self._across * SIDE)

    def lines(self, corner: Corner, offsets: range) -> tuple[list[Line], list[Line]]:
        """The rows and the columns at these `offsets` from a corner."""

        def line(first: Value | int, wanted: Value, size: Value) -> Line:
            nearest = wanted.at_least(0).at_most(size - 1)
            return Line(nearest + first, nearest.equals(wanted))

        return (
            [line(corner.first_row, corner.top + offset, self._height) for offset in offsets],
            [line(0, corner.left + offset, self._width) for offset in offsets],
        )

    def is_inside(self, corner: Corner) -> Value:
        """Whether the picture holds the cell and all the pixels that touch it."""
        _, top, left = corner
        return (top > 0) & (left > 0) & (top + SIDE < self._height) & (left + SIDE < self._width)

"""Where a point of the picture as it was stored lies in the result, which is upright and may be resized."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Placement:
    size: tuple[int, int]
    """The result's width and height."""
    orientation: int = 1
    """EXIF's number for the turn that made it upright."""
    scale: tuple[float, float] = (1, 1)
    """How many times wider and taller it has become."""

    @property
    def is_turned(self) -> bool:
        return self.orientation in range(2, 9)

    @property
    def swaps_sides(self) -> bool:
        return self.orientation in range(5, 9)

    @property
    def is_changed(self) -> bool:
        return self.is_turned or self.scale != (1, 1)

    @property
    def stored_size(self) -> tuple[int, int]:
        width, height = self.sides(self.size[0] / self.scale[0], self.size[1] / self.scale[1])
        return round(width), round(height)

    def sides(self, across: float, down: float) -> tuple[float, float]:
        """Two lengths along the stored picture's sides, in the order of the result's."""
        return (down, across) if self.swaps_sides else (across, down)

    def lengths(self, across: float, down: float) -> tuple[float, float]:
        """As `sides`, for lengths in pixels."""
        across, down = self.sides(across, down)
        return across * self.scale[0], down * self.scale[1]

    def point(self, x: float, y: float) -> tuple[float, float]:
        """For coordinates that run from 0 at the top left to 1 at the bottom right."""
        x, y = self.sides(x, y)
        mirrors_x, mirrors_y = self.orientation in (2, 3, 6, 7), self.orientation in (3, 4, 7, 8)
        return 1 - x if mirrors_x else x, 1 - y if mirrors_y else y

    def pixel(self, x: float, y: float) -> tuple[float, float]:
        """For coordinates in pixels from the top left corner."""
        width, height = self.stored_size
        x, y = self.point(x / width, y / height)
        return round(x * self.size[0], 9), round(y * self.size[1], 9)

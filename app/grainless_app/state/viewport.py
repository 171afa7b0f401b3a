"""Which part of a photo is in view. Plain geometry, in the original's pixels and the screen's."""

import math
from dataclasses import dataclass

from grainless.core.tiles import Rect

_MOST_ZOOM = 64


@dataclass
class Viewport:
    """Lengths on screen are device pixels, so a zoom of 1 is exact on any display."""

    photo: tuple[int, int] = (1, 1)
    """Width and height, as is `pane`."""
    frame: Rect = Rect(0, 0, 1, 1)  # noqa: RUF009 - it is frozen
    """The part of the photo that is shown. A RAW file has a border outside it."""
    pane: tuple[int, int] = (1, 1)
    zoom: float = 1.0
    centre: tuple[float, float] = (0.0, 0.0)
    fits: bool = True
    """Whether the zoom follows the pane's size."""
    enlargement: int = 1
    """The zoom at which one pixel of the result is one of the screen, which the user sees as 100%."""

    @property
    def fitting_zoom(self) -> float:
        """A small result is only enlarged by whole numbers, which keeps its pixels even."""
        zoom = min(self.pane[0] / self.frame.width, self.pane[1] / self.frame.height)
        if zoom < self.enlargement:
            return zoom
        return self.enlargement * min(math.floor(zoom / self.enlargement), 4)

    @property
    def origin(self) -> tuple[int, int]:
        """Where the photo's corner is in the pane."""
        x, y = (
            round(pane / 2 - centre * self.zoom) for pane, centre in zip(self.pane, self.centre, strict=True)
        )
        return x, y

    @property
    def visible(self) -> Rect:
        (left, top), (right, bottom) = self.to_photo(0, 0), self.to_photo(*self.pane)
        seen = Rect(math.floor(top), math.floor(left), math.ceil(bottom), math.ceil(right))
        return seen & self.frame

    def to_photo(self, x: float, y: float) -> tuple[float, float]:
        return (x - self.origin[0]) / self.zoom, (y - self.origin[1]) / self.zoom

    def to_pane(self, x: float, y: float) -> tuple[int, int]:
        return self.origin[0] + round(x * self.zoom), self.origin[1] + round(y * self.zoom)

    @property
    def corners(self) -> tuple[tuple[int, int], tuple[int, int]]:
        """The frame's top left and bottom right, in the pane."""
        return self.to_pane(self.frame.left, self.frame.top), self.to_pane(
            self.frame.right, self.frame.bottom
        )

    def set_photo(self, width: int, height: int, frame: Rect) -> None:
        """The zoom and the place stay, so that a shoot can be stepped through at 100%."""
        self.centre = self.centre[0] * width / self.photo[0], self.centre[1] * height / self.photo[1]
        self.photo, self.frame = (width, height), frame
        self.settle()

    def set_enlargement(self, enlargement: int) -> None:
        """A view of every pixel stays one."""
        if self.zoom == self.enlargement or self.enlargement < self.zoom < enlargement:
            self.zoom = enlargement
        self.enlargement = enlargement
        self.settle()

    def fit(self) -> None:
        self.fits = True
        self.settle()

    def zoom_to(self, zoom: float, anchor: tuple[float, float] | None = None) -> None:
        """What is at `anchor` in the pane, or else in its middle, stays there."""
        zoom = min(max(zoom, min(self.fitting_zoom, 1)), _MOST_ZOOM)
        x, y = (anchor[0] - self.pane[0] / 2, anchor[1] - self.pane[1] / 2) if anchor else (0, 0)
        change = 1 / self.zoom - 1 / zoom
        self.centre = self.centre[0] + x * change, self.centre[1] + y * change
        self.zoom, self.fits = zoom, False
        self.settle()

    def pan(self, x: float, y: float) -> None:
        self.centre = self.centre[0] - x / self.zoom, self.centre[1] - y / self.zoom
        self.settle()

    def settle(self) -> None:
        """Keep the photo in the pane, after any change."""
        if self.fits:
            self.zoom = self.fitting_zoom
        frame, (x, y) = self.frame, self.centre
        across = min(self.pane[0] / self.zoom, frame.width) / 2
        down = min(self.pane[1] / self.zoom, frame.height) / 2
        self.centre = (
            min(max(x, frame.left + across), frame.right - across),
            min(max(y, frame.top + down), frame.bottom - down),
        )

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
    pane: tuple[int, int] = (1, 1)
    zoom: float = 1.0
    centre: tuple[float, float] = (0.0, 0.0)
    fits: bool = True
    """Whether the zoom follows the pane's size."""

    @property
    def fitting_zoom(self) -> float:
        """A small photo is only enlarged by whole numbers, which keeps its pixels even."""
        zoom = min(pane / photo for pane, photo in zip(self.pane, self.photo, strict=True))
        return zoom if zoom < 1 else min(math.floor(zoom), 4)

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
        return seen & Rect(0, 0, self.photo[1], self.photo[0])

    def to_photo(self, x: float, y: float) -> tuple[float, float]:
        return (x - self.origin[0]) / self.zoom, (y - self.origin[1]) / self.zoom

    def to_pane(self, x: float, y: float) -> tuple[int, int]:
        return self.origin[0] + round(x * self.zoom), self.origin[1] + round(y * self.zoom)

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
        halves = (min(pane / self.zoom, photo) / 2 for pane, photo in zip(self.pane, self.photo, strict=True))
        x, y = (
            min(max(c, half), photo - half)
            for c, half, photo in zip(self.centre, halves, self.photo, strict=True)
        )
        self.centre = x, y

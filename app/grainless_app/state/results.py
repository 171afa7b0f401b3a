"""A page ready to be drawn, and its restoration as that fills in."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from grainless.core.jobs import Job
from grainless.core.planes import Pixels
from grainless.core.tiles import Rect, split
from grainless.files.photo import Page
from grainless_app.state.pyramid import Pyramid, factors_for

if TYPE_CHECKING:
    from grainless.pipeline.restoration import Restoration, Restored

_PIECE = 2048


class Original:
    """Build it off the window's thread."""

    def __init__(self, page: Page) -> None:
        self.page, self.picture = page, page.picture
        self.area = Rect(0, 0, self.picture.height, self.picture.width)
        self.pyramid = Pyramid(self.picture.pixels, factors_for(self.area.height, self.area.width))
        for piece in split(self.area, _PIECE):
            self.pyramid.update(piece)


class Result:
    """What a model removes from an `Original`. Strengths are applied later, so they cost no waiting."""

    def __init__(self, original: Original, restoration: Restoration) -> None:
        self.original, self.restoration = original, restoration
        self.enlargement, area = restoration.settings.enlargement, restoration.area
        nothing = np.zeros((area.height, area.width, original.picture.colours), restoration.removed_type)
        self.removed = Pyramid(
            nothing, factors_for(original.area.height, original.area.width, self.enlargement)
        )
        self.done: list[Rect] = []
        """The tiles that are filled in. It only grows."""

    @property
    def is_complete(self) -> bool:
        return len(self.done) == len(self.restoration.tiles)

    def fill(self, in_view: Callable[[], Rect]) -> Job[None]:
        """Restore every tile. `in_view` gives the part of the original that should come first."""

        def by_urgency() -> Iterator[Rect]:
            waiting = list(self.restoration.tiles)
            while waiting:
                view = in_view().enlarged(self.enlargement)
                tile = min(waiting, key=lambda tile: (not (tile & view).area, _distance(tile, view)))
                waiting.remove(tile)
                yield tile

        def keep(tile: Rect) -> None:
            self.removed.levels[1][tile.slices] = self.restoration.removed(tile)
            self.removed.update(tile)
            self.done.append(tile)

        return self.restoration.each_tile(keep, by_urgency())

    def base(self, factor: int, area: Rect) -> Pixels:
        """`area` at strength zero, in the level that is `factor` times smaller."""
        from grainless.pipeline.base import base_pixels

        if factor < self.enlargement:
            return base_pixels(self.original.picture, area, self.enlargement // factor)
        return self.original.pyramid.levels[factor // self.enlargement][area.slices]

    def finish(self, strengths: tuple[float, float]) -> Job[Restored]:
        """The whole picture, from the very tiles that are shown."""
        return self.restoration.run(
            strengths, {tile: self.removed.levels[1][tile.slices] for tile in self.done}
        )


def _distance(first: Rect, second: Rect) -> int:
    down = first.top + first.bottom - second.top - second.bottom
    across = first.left + first.right - second.left - second.right
    return down**2 + across**2

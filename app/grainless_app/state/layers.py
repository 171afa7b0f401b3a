"""The pictures that can be put on screen, rendered a piece at a time as 8-bit sRGB."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from grainless.core.planes import Pixels
from grainless.core.tiles import Rect
from grainless_app.state.display import for_display
from grainless_app.state.previews import Original, Result
from grainless_app.state.pyramid import factors_for
from grainless_app.state.strokes import StrokeMask

AMPLIFICATION = 5
_MASK_COLOUR = (255, 48, 48)
_MASK_OPACITY = 110
_RESAMPLING_REACH = 4


class Stamp(NamedTuple):
    """Equal stamps mean equal pixels. It holds on to no picture."""

    lineage: object
    revision: Hashable


class Layer(Protocol):
    """Any thread may call these. An `area` is in the level that is `factor` times smaller."""

    @property
    def label(self) -> str: ...

    @property
    def enlargement(self) -> int:
        """Its pixels to one of the original's."""

    @property
    def factors(self) -> list[int]:
        """How many times smaller each of its levels is, from the finest."""

    def stamp(self, factor: int, area: Rect) -> Stamp: ...

    def is_ready(self, factor: int, area: Rect) -> bool:
        """If not, what an earlier lineage showed there is better than what `render` gives."""

    def render(self, factor: int, area: Rect) -> Pixels:
        """As RGB or RGBA."""


@dataclass(frozen=True)
class Before:
    original: Original
    stops: float = 0
    label: str = "Before"
    enlargement: int = 1

    @property
    def factors(self) -> list[int]:
        return list(self.original.levels)

    def stamp(self, factor: int, area: Rect) -> Stamp:
        return Stamp(None, self.stops)

    def is_ready(self, factor: int, area: Rect) -> bool:
        return True

    def render(self, factor: int, area: Rect) -> Pixels:
        return for_display(self.original.page, self.original.levels[factor][area.slices], self.stops)


@dataclass(frozen=True)
class After:
    original: Original
    result: Result
    stops: float = 0
    label: str = "After"

    @property
    def enlargement(self) -> int:
        return self.result.restoration.enlargement

    @cached_property
    def factors(self) -> list[int]:
        return factors_for(self.original.area.height, self.original.area.width, self.enlargement)

    def stamp(self, factor: int, area: Rect) -> Stamp:
        made_for = self.result.adjustments
        source = area.enlarged(factor).shrunk(self.enlargement).grown(_RESAMPLING_REACH)
        masks = tuple(
            (step, found) for step, mask in made_for.masks.items() if (found := mask.revision(source))
        )
        tiles = self.result.restoration.revision(area, factor)
        return Stamp(self.result.lineage, (made_for.settings, masks, tiles, self.stops))

    def is_ready(self, factor: int, area: Rect) -> bool:
        return self.result.restoration.is_ready(area, factor)

    def render(self, factor: int, area: Rect) -> Pixels:
        page = replace(self.original.page, picture=self.result.restoration.result)
        pixels = self.result.restoration.render(area, factor, self.original.levels)
        return for_display(page, page.as_stored(pixels) if factor == 1 else pixels, self.stops)


@dataclass(frozen=True)
class Removed(After):
    """Mid grey where nothing was taken out."""

    label: str = f"Removed, amplified {AMPLIFICATION}×"

    def render(self, factor: int, area: Rect) -> Pixels:
        removed = self.result.restoration.removed(area, factor, self.original.levels)
        shown: Pixels = (removed[..., :3] * (255 * AMPLIFICATION) + 128).clip(0, 255).astype(np.uint8)
        return shown.repeat(3 // shown.shape[2], 2)


class MaskTint(Before):
    """Red where any of the masks holds its step back."""

    def __init__(self, original: Original, masks: Iterable[StrokeMask]) -> None:
        super().__init__(original)
        self._masks = list(dict.fromkeys(masks))

    def stamp(self, factor: int, area: Rect) -> Stamp:
        return Stamp(
            None, tuple(filter(None, (mask.revision(area.enlarged(factor)) for mask in self._masks)))
        )

    def render(self, factor: int, area: Rect) -> Pixels:
        tint = np.empty((area.height, area.width, 4), np.uint8)
        tint[:] = (*_MASK_COLOUR, 0)
        if found := [weights for mask in self._masks if (weights := mask.weights(area, factor)) is not None]:
            tint[..., 3] = (1 - np.minimum.reduce(found)) * _MASK_OPACITY
        return tint

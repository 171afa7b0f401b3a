"""The pictures that can be put on screen, rendered a piece at a time as 8-bit sRGB."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from grainless.core.planes import Pixels
from grainless.core.tiles import Rect
from grainless.files.photo import Page
from grainless.files.vips import at_full_range, in_srgb
from grainless.pipeline.blend import blend, weighted
from grainless_app.state.results import Original, Result

AMPLIFICATION = 5


class Layer(Protocol):
    """Equal layers show the same. Any thread may call these."""

    @property
    def label(self) -> str: ...

    @property
    def enlargement(self) -> int:
        """Its pixels to one of the original's."""

    @property
    def factors(self) -> list[int]:
        """How many times smaller each of its levels is, from the finest."""

    def revision(self, factor: int, area: Rect) -> int:
        """Rises when `render` would give something newer."""

    def render(self, factor: int, area: Rect) -> Pixels:
        """`area` of a level, as RGB or RGBA."""


def for_display(page: Page, pixels: Pixels) -> Pixels:
    """Some pixels on the scale of `page`, as 8-bit sRGB with any alpha."""
    picture = page.picture
    icc, is_deep = page.metadata.icc, picture.pixels.itemsize > 1
    # A linear profile on 8 bits would band the shadows.
    pixels = in_srgb(
        at_full_range(picture, pixels, np.uint16 if icc and is_deep else np.uint8), icc, picture.is_cmyk
    )
    if pixels.dtype == np.uint16:
        pixels = (pixels >> 8).astype(np.uint8)
    return np.ascontiguousarray(
        pixels[..., [0, 0, 0, 1][: pixels.shape[2] + 2]] if pixels.shape[2] < 3 else pixels
    )


@dataclass(frozen=True)
class Before:
    original: Original
    label: str = "Before"
    enlargement: int = 1

    @property
    def factors(self) -> list[int]:
        return list(self.original.pyramid.levels)

    def revision(self, factor: int, area: Rect) -> int:
        return 0

    def render(self, factor: int, area: Rect) -> Pixels:
        return for_display(self.original.page, self.original.pyramid.levels[factor][area.slices])


@dataclass(frozen=True)
class After:
    result: Result
    strengths: tuple[float, float]
    label: str = "After"

    @property
    def enlargement(self) -> int:
        return self.result.enlargement

    @property
    def factors(self) -> list[int]:
        return list(self.result.removed.levels)

    def revision(self, factor: int, area: Rect) -> int:
        covered = area.enlarged(factor)
        return sum(1 for tile in self.result.done if (tile & covered).area)

    def render(self, factor: int, area: Rect) -> Pixels:
        original, removed = self.result.original, self.result.removed.levels[factor][area.slices]
        pixels = blend(original.picture, self.result.base(factor, area), removed, self.strengths)
        return for_display(original.page, original.page.as_stored(pixels) if factor == 1 else pixels)


@dataclass(frozen=True)
class Removed(After):
    """Mid grey where nothing was taken out."""

    label: str = f"Removed, amplified {AMPLIFICATION}×"

    def render(self, factor: int, area: Rect) -> Pixels:
        removed = weighted(
            self.result.removed.levels[factor][area.slices], self.strengths, 255 * AMPLIFICATION
        )
        shown = (removed[..., :3] + 128).clip(0, 255).astype(np.uint8)
        return shown.repeat(3 // shown.shape[2], 2)

"""Putting a picture and its stages' changes together, for any area and at any zoom."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from grainless.core.masks import Mask, Weights
from grainless.core.picture import Picture
from grainless.core.planes import Pixels
from grainless.core.settings import Strengths
from grainless.core.tiles import Rect
from grainless.pipeline.blend import as_floats, rounded_to, weighted
from grainless.pipeline.changes import Changes
from grainless.pipeline.enlarging import enlarged, source_of
from grainless.pipeline.grain import white_noise
from grainless.pipeline.stages import Stage

Levels = Mapping[int, Pixels]
"""A picture's pixels, by how many times they are shrunk."""


@dataclass(frozen=True, eq=False)
class Layer:
    stage: Stage
    changes: Changes
    strengths: Strengths
    mask: Mask | None

    def removed(self, area: Rect, factor: int, is_masked: bool = True) -> Pixels:
        """What it takes out of `area`, on the scale of its picture."""
        picture = self.stage.picture
        removed = weighted(self.changes.read(area, factor, picture.colours), self.strengths, picture)
        if is_masked and self.mask and (weights := self.mask.weights(area, factor)) is not None:
            removed *= weights[..., None]
        return removed


@dataclass(frozen=True)
class Stack:
    """Areas are in the result, shrunk `factor` times. Any thread may call it.

    Masks are applied once the stages of the picture's own size have all run, so that painting one
    needs no network. Upscaling then reads the masked picture.
    """

    original: Picture
    result: Picture
    """The type and the scale of the result. It is `original`, unless that is RAW and is developed."""
    layers: tuple[Layer, ...]
    grain: float = 0.0
    """Its σ, as a share of white. It follows the first layer's mask."""

    @property
    def enlargement(self) -> int:
        return self.layers[-1].stage.scale if self.layers else 1

    def input_of(self, index: int, area: Rect) -> Pixels:
        """`area` of what the stage of layer `index` reads."""
        stage = self.layers[index].stage
        if index == 0 and stage.picture is self.original:
            return self.original.pixels[area.slices]
        return self._blended(self.layers[:index], area, 1, {}, is_masked=stage.step.enlarges)

    def under(self, area: Rect, factor: int = 1) -> list[tuple[Layer, Rect]]:
        """The tiles that `area` is blended from."""
        covered, source = area.enlarged(factor), self._source_of(area, factor)
        return [
            (layer, tile)
            for layer in self.layers
            for tile in layer.stage.grid.overlapping(covered if layer.stage.step.enlarges else source)
        ]

    def render(self, area: Rect, factor: int, levels: Levels) -> Pixels:
        """In the result's own type."""
        pixels = self._unrounded(area, factor, levels)
        if self.grain:
            pixels[..., : self.result.colours] += self._grain(area, factor)[..., None]
        return rounded_to(self.result, pixels)

    def removed(self, area: Rect, factor: int, levels: Levels) -> Pixels:
        """The light that all the layers take out."""
        difference = self._enlarged((), area, factor, levels) - self._unrounded(area, factor, levels)
        light: Pixels = difference[..., : self.result.colours] / np.float32(self.result.span)
        return light.astype(np.float32, copy=False)

    def _source_of(self, area: Rect, factor: int) -> Rect:
        covered = area.enlarged(factor)
        if factor < self.enlargement:
            return source_of(self.result, covered, self.enlargement)
        return covered.shrunk(self.enlargement)

    def _unrounded(self, area: Rect, factor: int, levels: Levels) -> Pixels:
        if self.enlargement == 1:
            return self._blended(self.layers, area, factor, levels)
        pixels = self._enlarged(self.layers[:-1], area, factor, levels)
        pixels[..., : self.result.colours] -= self.layers[-1].removed(area, factor)
        return pixels

    def _enlarged(self, layers: tuple[Layer, ...], area: Rect, factor: int, levels: Levels) -> Pixels:
        if factor >= self.enlargement:
            return self._blended(layers, area, factor // self.enlargement, levels)
        read = self._source_of(area, factor)
        pixels = self._blended(layers, read, 1, levels)
        return as_floats(enlarged(self.result, pixels, read, area, self.enlargement // factor))

    def _blended(
        self, layers: tuple[Layer, ...], area: Rect, factor: int, levels: Levels, is_masked: bool = True
    ) -> Pixels:
        """At the original's size, on the result's scale."""
        pixels = as_floats((self.original.pixels if factor == 1 else levels[factor])[area.slices])

        def subtract(picture: Picture) -> None:
            for layer in layers:
                if layer.stage.picture is picture:
                    pixels[..., : picture.colours] -= layer.removed(area, factor, is_masked)

        subtract(self.original)
        if self.original.sensor and self.result is not self.original:
            pixels = self.original.sensor.develop(pixels) * np.float32(self.result.white)
            subtract(self.result)
        return pixels

    def _grain(self, area: Rect, factor: int) -> Weights:
        # Shrinking averages white noise away in proportion.
        grain: Weights = white_noise(area)[0] * np.float32(self.grain * self.result.span / factor)
        if mask := self.layers[0].mask:
            zoom, shrink = max(1, self.enlargement // factor), max(1, factor // self.enlargement)
            covered = area.shrunk(zoom)
            if (weights := mask.weights(covered, shrink)) is not None:
                grain *= weights.repeat(zoom, 0).repeat(zoom, 1)[area.inside(covered.enlarged(zoom)).slices]
        return grain

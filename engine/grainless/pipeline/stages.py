"""A stage is one step's model set to work on one picture. It says what to take out of a tile."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable

import numpy as np

from grainless.backends.runner import Runner
from grainless.backends.threads import core_count
from grainless.backends.timing import estimate_seconds
from grainless.core.picture import Picture
from grainless.core.planes import Pixels, Planes
from grainless.core.resampling import resize
from grainless.core.steps import Step
from grainless.core.tiles import Grid, Rect
from grainless.models.model import LEVEL_PER_SCALE, Model
from grainless.pipeline.channels import residual_of
from grainless.pipeline.enlarging import enlarged, source_of
from grainless.pipeline.grain import white_noise


class Stage(ABC):
    """Several threads may use it at once. Tiles are in the pixels of its result."""

    noise: float | None = None
    """The level that it removes, as σ on the 0–255 scale. None if it has no use for one."""
    found_noise: float | None = None
    """The level that it measured, if it did."""

    def __init__(self, step: Step, picture: Picture, model: Model, runner: Runner, scale: int = 1) -> None:
        self.step, self.model, self.runner, self.scale = step, model, runner, scale
        self._device = runner.device.type
        self.picture = picture
        """The size and the scale of what it reads. Earlier stages may have changed the pixels."""
        self.area = picture.area.enlarged(scale)
        tiles, self.threads = self._plan()
        self.grid = Grid(tiles)

    @property
    def key(self) -> Hashable:
        """Equal for two stages of one picture that give the same tiles from the same input."""
        return self.step, self.model, self.noise, self.scale, self._device, self.grid.tiles

    @abstractmethod
    def reads(self, tile: Rect) -> Rect:
        """The part of the picture that `tile` depends on."""

    @abstractmethod
    def residual(self, pixels: Pixels, read: Rect, tile: Rect) -> Planes:
        """The light to take out of `tile` at full strength. `pixels` are those of `read`."""

    def seconds(self) -> float:
        """About how long all its tiles will take."""
        return estimate_seconds(self.model.network, self.picture.area.area, self.scale, self._device)

    def _plan(self) -> tuple[list[Rect], int]:
        return self.runner.plan(self.area, core_count())


class NetworkStage(Stage):
    """For a network whose answer is the size of what it reads. To upscale, it reads the bicubic."""

    def __init__(
        self, step: Step, picture: Picture, model: Model, runner: Runner, scale: int, noise: float | None
    ) -> None:
        super().__init__(step, picture, model, runner, scale)
        self.noise = noise
        self._working_scale = model.network.working_scale(scale)
        is_told_noise = noise is not None and model.takes_noise
        self._level = (noise or 0) / 255 if is_told_noise else LEVEL_PER_SCALE * self._working_scale

    def reads(self, tile: Rect) -> Rect:
        return source_of(self.picture, self._with_margin(self._worked_on(tile)), self._working_scale)

    def residual(self, pixels: Pixels, read: Rect, tile: Rect) -> Planes:
        if self._level == 0:
            return np.zeros((self.picture.colours, tile.height, tile.width), np.float32)
        keep = self._worked_on(tile)
        residual = self._run(pixels, read, keep, 1)
        if self._working_scale == self.scale:
            return residual
        covered = keep.shrunk(self._working_scale).enlarged(self.scale)
        return resize(residual, covered.height, covered.width)[:, *tile.inside(covered).slices]

    def _worked_on(self, tile: Rect) -> Rect:
        """What `tile` is made from, at the scale that the network works at."""
        if self._working_scale == self.scale:
            return tile
        alignment = self.model.network.alignment
        step = alignment // math.gcd(alignment, self._working_scale)
        source = tile.shrunk(self.scale).grown(1).shrunk(step).enlarged(step) & self.picture.area
        return source.enlarged(self._working_scale)

    def _with_margin(self, keep: Rect) -> Rect:
        return keep.grown(self.model.network.margin) & self.picture.area.enlarged(self._working_scale)

    def _run(self, pixels: Pixels, read: Rect, keep: Rect, scale: int) -> Planes:
        picture, seen = self.picture, self._with_margin(keep)
        light = picture.bounded_light(enlarged(picture, pixels, read, seen, self._working_scale))
        filler = None
        if self.noise is not None and self.model.needs_colour_noise and picture.colours == 1:
            filler = white_noise(seen, 2) * np.float32(self.noise / 255)
        return residual_of(
            light,
            self.model.network.channels,
            self.step,
            lambda damaged: self.runner.residual(damaged, keep.inside(seen), self._level, scale),
            filler,
        )


class EnlargingStage(NetworkStage):
    """For a network that reads the picture at its own size, and enlarges it by itself."""

    def residual(self, pixels: Pixels, read: Rect, tile: Rect) -> Planes:
        return self._run(pixels, read, self._worked_on(tile), self.scale)

    def _worked_on(self, tile: Rect) -> Rect:
        return tile.shrunk(self.scale)

    def _plan(self) -> tuple[list[Rect], int]:
        tiles, threads = self.runner.plan(self.picture.area, core_count())
        return [tile.enlarged(self.scale) for tile in tiles], threads

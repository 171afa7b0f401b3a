"""Demosaicing and denoising a sensor's samples in one."""

import numpy as np

from grainless.backends.runner import Runner
from grainless.core.mosaics import Pattern, binomial_sums, site_masks
from grainless.core.picture import Picture
from grainless.core.planes import Pixels, Planes
from grainless.core.sensor_noise import SensorNoise
from grainless.core.settings import Settings
from grainless.core.steps import Step
from grainless.core.tiles import Rect
from grainless.models.model import Model
from grainless.networks.raw import Encoding
from grainless.pipeline.hot_pixels import mend_hot_pixels
from grainless.pipeline.stages import Stage

_FAINTEST_LEVEL = 0.05
_CLIPPED_SHARE = 0.6  # of the samples of a colour around a pixel
_NEAR_WHITE = 0.85


class RawStage(Stage):
    """It reads the sensor. Its residual leads from the picture's plain demosaic to the restored one."""

    def __init__(
        self, picture: Picture, model: Model, runner: Runner, found: SensorNoise, settings: Settings
    ) -> None:
        super().__init__(Step.DENOISE, picture, model, runner)
        assert picture.sensor
        self._sensor = picture.sensor
        level = 255 * found.level
        self.noise = settings.noise_level(level)
        self.found_noise = round(level, 1) if settings.noise is None else None
        # A level that is set keeps the balance of shot and read noise that was found.
        self._noise = found.scaled(max(self.noise, _FAINTEST_LEVEL) / level)

    def reads(self, tile: Rect) -> Rect:
        return tile

    def residual(self, pixels: Pixels, read: Rect, tile: Rect) -> Planes:
        sensor, noise = self._sensor, self._noise
        seen = tile.grown(self.model.network.margin) & sensor.area
        keep, encoding = tile.inside(seen), Encoding(noise, sensor.balance, sensor.pattern_at(seen))
        stable = noise.stabilise(sensor.light(seen))
        for plane in stable:
            mend_hot_pixels(plane, encoding.pattern, noise.level)
        planes = encoding.planes(stable)
        restored = planes[:3, *keep.slices] - self.runner.residual(planes[None], keep, encoding.level)[0, :3]
        restored /= encoding.gains
        light = noise.destabilise(restored if self.picture.colours == 3 else restored.mean(0, keepdims=True))
        is_clipped = stable >= noise.stabilise(np.ones(1, np.float32))
        if is_clipped.any():
            light[
                (_share(is_clipped, encoding.pattern)[:, *keep.slices] > _CLIPPED_SHARE)
                & (light > _NEAR_WHITE)
            ] = 1
        residual: Planes = pixels.transpose(2, 0, 1) - sensor.counts(light, tile)
        residual /= np.float32(self.picture.span)
        return residual


def _share(is_clipped: Pixels, pattern: Pattern | None) -> Planes:
    """For each colour, how much of it is clipped at each pixel."""
    if pattern is None:
        return is_clipped.astype(np.float32)
    masks = site_masks(pattern, *is_clipped.shape[1:])
    return binomial_sums(masks * is_clipped, 2) / np.maximum(binomial_sums(masks, 2), 1)

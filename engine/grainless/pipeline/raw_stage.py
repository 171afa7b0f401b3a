"""Demosaicing and denoising a sensor's samples in one."""

import numpy as np

from grainless.backends.runner import Runner
from grainless.core.mosaics import binomial_sums, site_masks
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
_NODE_SPACING = 32  # twice this is within the network's margin
_MOST_CHANGE = 0.25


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
        keep, encoding = tile.inside(seen).slices, Encoding(noise, sensor.balance, sensor.pattern_at(seen))
        stable = noise.stabilise(sensor.light(seen))
        for plane in stable:
            mend_hot_pixels(plane, encoding.pattern, noise.level)
        planes = encoding.planes(stable)
        restored = planes[:3] - self.runner.residual(planes[None], seen.inside(seen), encoding.level)[0, :3]
        restored /= encoding.gains
        light = noise.destabilise(restored if self.picture.colours == 3 else restored.mean(0, keepdims=True))
        sites = (
            site_masks(encoding.pattern, seen.height, seen.width) if encoding.pattern else np.ones_like(light)
        )
        measured = noise.destabilise(stable)
        _match_means(light, measured, sites, seen, noise)
        _keep_clipped(light, measured, sites)
        residual: Planes = pixels.transpose(2, 0, 1) - sensor.counts(light[:, *keep], tile)
        residual /= np.float32(self.picture.span)
        return residual


def _match_means(light: Planes, measured: Planes, sites: Planes, area: Rect, noise: SensorNoise) -> None:
    """Give each colour, in place, the mean that was measured over the 60 or so pixels around.

    The network errs in the look of a developed picture as little as it can, which dims and pales linear
    light by a few parts in a hundred. Over so many samples, the sensor knows better.
    """
    down, across = _tents(area.top, area.bottom), _tents(area.left, area.right)
    for plane, is_site, samples in zip(light, sites, np.broadcast_to(measured, light.shape), strict=True):
        shares = plane.clip(0) + np.float32(
            noise.read**0.5
        )  # or a bright patch would tint the dark beside it
        missing, total = (down.T @ (part * is_site) @ across for part in (samples - plane, shares))
        plane += shares * (down @ (missing / total.clip(1e-12)).clip(-_MOST_CHANGE, _MOST_CHANGE) @ across.T)


def _tents(start: int, stop: int) -> Planes:
    """The weights of some pixels in the nodes of a grid that all tiles share."""
    places = np.arange(start, stop, dtype=np.float32)[:, None] / _NODE_SPACING
    nodes = np.arange(start // _NODE_SPACING, stop // _NODE_SPACING + 2, dtype=np.float32)
    weights: Planes = (1 - abs(places - nodes)).clip(0)
    return weights


def _keep_clipped(light: Planes, measured: Planes, sites: Planes) -> None:
    """In place, where most of a colour's samples are clipped and there is no dark detail, such as a twig."""
    is_clipped = measured > 0.9999
    if is_clipped.any():
        is_amid_clipping = binomial_sums(sites * is_clipped, 2) > _CLIPPED_SHARE * binomial_sums(sites, 2)
        light[is_amid_clipping & (is_clipped | (light > _NEAR_WHITE))] = 1

"""Finding a picture's noise level, for Auto."""

import numpy as np
import torch
from torch import Tensor

from grainless.backends.threads import core_count, in_parallel
from grainless.core.picture import Picture
from grainless.core.planes import Planes, to_planes
from grainless.core.steps import Step
from grainless.models.catalog import bundled_name
from grainless.models.loading import load_model
from grainless.networks.noise_estimator import CROP, CROPS, NoiseEstimator

_READINGS = 25  # at most
_READINGS_AT_ONCE = 2  # which stay in the cache
_PIXELS_A_READING = 100_000
_JPEG_BLOCK = 16  # of colour at half size


def measure_noise(picture: Picture, estimator: NoiseEstimator | None = None) -> float:
    """σ on the 0–255 scale: the median of readings from all over the picture. JPEG damage counts.

    With no `estimator`, the default model's is used.
    """
    return _level(_crops(picture), estimator or _estimator_of(Step.DENOISE))


def measure_noise_under_jpeg(picture: Picture) -> float:
    """The level that `picture` had before it was compressed, which the default deblocker can tell."""
    return _level(_crops(picture, _JPEG_BLOCK), _estimator_of(Step.DEBLOCK))


def _estimator_of(step: Step) -> NoiseEstimator:
    estimator = load_model(bundled_name(step.default_model)).noise_estimator
    assert estimator is not None
    return estimator


def _level(crops: Planes, estimator: NoiseEstimator) -> float:
    def read(readings: Tensor) -> Tensor:
        with torch.inference_mode():
            return estimator.levels(readings)

    groups = torch.from_numpy(crops).transpose(0, 1).unflatten(0, (-1, CROPS)).split(_READINGS_AT_ONCE)
    levels = list(in_parallel(read, groups, min(core_count(), len(groups))))
    return round(255 * float(torch.cat(levels).quantile(0.5)), 1)


def _crops(picture: Picture, alignment: int = 1) -> Planes:
    """C×N×H×W, from all over the picture."""
    rng = np.random.default_rng(0)
    height, width = min(CROP, picture.height), min(CROP, picture.width)
    wanted = CROPS * min(_READINGS, 3 + picture.area.area // _PIXELS_A_READING)
    tops = rng.integers(picture.height - height + 1, size=3 * wanted) // alignment * alignment
    lefts = rng.integers(picture.width - width + 1, size=3 * wanted) // alignment * alignment
    places = [picture.pixels[y : y + height, x : x + width] for y, x in zip(tops, lefts, strict=True)]

    # Borders, burnt-out skies and transparent parts hold no noise, and say nothing of the rest.
    sparse = np.array([place[::4, ::4].transpose(2, 0, 1) for place in places])
    blank = (sparse == np.roll(sparse, (1, 1), (2, 3))).all(1).mean((1, 2)) > 0.35
    if picture.has_alpha:
        blank |= (sparse[:, -1] == 0).mean((1, 2)) > 0.1
    chosen = np.flatnonzero(~blank) if not blank.all() else np.arange(wanted)
    crops = np.array([places[index] for index in np.resize(chosen, wanted)])

    pixels = crops.reshape(-1, *crops.shape[2:])
    light = to_planes(picture.sensor.develop(pixels)) if picture.sensor else picture.bounded_light(pixels)
    light = light[:3].reshape(-1, wanted, height, width)
    if (height, width) != (CROP, CROP):
        light = np.pad(light, ((0, 0), (0, 0), (0, CROP - height), (0, CROP - width)), "symmetric")
    return light

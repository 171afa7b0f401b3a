"""Finding a picture's noise level, for Auto."""

import numpy as np
import torch
from torch import Tensor

from grainless.core.picture import Picture
from grainless.core.planes import to_planes
from grainless.core.steps import Step
from grainless.models.loading import load_model
from grainless.networks.noise_estimator import CROP, CROPS, NoiseEstimator

_READINGS = 25  # at most
_PIXELS_A_READING = 100_000


def measure_noise(picture: Picture, estimator: NoiseEstimator | None = None) -> float:
    """σ on the 0–255 scale: the median of readings from all over the picture.

    With no `estimator`, the default model's is used.
    """
    estimator = estimator or load_model(Step.DENOISE.default_model).noise_estimator
    assert estimator is not None
    with torch.inference_mode():
        levels = [estimator.levels(crops) for crops in _readings(picture, _READINGS)]
    return round(255 * float(torch.cat(levels).quantile(0.5)), 1)


def _readings(picture: Picture, most: int) -> list[Tensor]:
    """Crops from all over the picture, for the estimator. One reading at a time stays in the cache."""
    rng = np.random.default_rng(0)
    height, width = min(CROP, picture.height), min(CROP, picture.width)
    wanted = CROPS * min(most, 3 + picture.height * picture.width // _PIXELS_A_READING)
    tops = rng.integers(picture.height - height + 1, size=3 * wanted)
    lefts = rng.integers(picture.width - width + 1, size=3 * wanted)
    crops = np.stack(
        [picture.pixels[y : y + height, x : x + width] for y, x in zip(tops, lefts, strict=True)]
    )

    # Borders, burnt-out skies and transparent parts hold no noise, and say nothing of the rest.
    sparse = crops[:, ::4, ::4]
    blank = (sparse == np.roll(sparse, (1, 1), (1, 2))).all(3).mean((1, 2)) > 0.35
    if picture.has_alpha:
        blank |= (sparse[..., -1] == 0).mean((1, 2)) > 0.1
    chosen = np.flatnonzero(~blank) if not blank.all() else np.arange(wanted)
    crops = crops[np.resize(chosen, wanted)]

    pixels = crops.reshape(-1, *crops.shape[2:])
    light = to_planes(picture.sensor.develop(pixels)) if picture.sensor else picture.bounded_light(pixels)
    light = light[:3].reshape(-1, wanted, height, width)
    if (height, width) != (CROP, CROP):
        light = np.pad(light, ((0, 0), (0, 0), (0, CROP - height), (0, CROP - width)), "symmetric")
    return [part[None] for part in torch.from_numpy(light).transpose(0, 1).split(CROPS)]

"""Finding a picture's noise level, for Auto."""

import numpy as np
import torch

from grainless.models.loading import load_model
from grainless.networks.meter import CROP, CROPS, NoiseMeter
from grainless.picture import Picture
from grainless.settings import DEFAULT_MODELS

_READINGS = 24


def measure_noise(picture: Picture, meter: NoiseMeter | None = None) -> float:
    """σ on the 0–255 scale: the median of readings from all over the picture.

    With no `meter`, the default model's is used.
    """
    meter = meter or load_model(DEFAULT_MODELS["denoise"]).meter
    assert meter is not None
    rng = np.random.default_rng(0)
    height, width = min(CROP, picture.height), min(CROP, picture.width)
    wanted = CROPS * min(_READINGS, 2 + picture.height * picture.width // CROP**2)
    tops = rng.integers(picture.height - height + 1, size=3 * wanted)
    lefts = rng.integers(picture.width - width + 1, size=3 * wanted)
    crops = np.stack(
        [picture.pixels[y : y + height, x : x + width] for y, x in zip(tops, lefts, strict=True)]
    )

    # Borders, burnt-out skies and transparent parts hold no noise, and say nothing of the rest.
    sparse = crops[:, ::4, ::4]
    blank = (sparse == np.roll(sparse, (1, 1), (1, 2))).all(3).mean((1, 2)) > 0.6
    if picture.has_alpha:
        blank |= (sparse[..., -1] == 0).mean((1, 2)) > 0.1
    chosen = np.flatnonzero(~blank) if not blank.all() else np.arange(wanted)
    crops = crops[np.resize(chosen, wanted)]

    light = np.stack([picture.light(crop)[:3] for crop in crops])
    light = np.pad(light, ((0, 0), (0, 0), (0, CROP - height), (0, CROP - width)), "symmetric")
    with torch.inference_mode():
        levels = meter.levels(torch.from_numpy(light).unflatten(0, (-1, CROPS)))
    return round(255 * float(levels.quantile(0.5)), 1)

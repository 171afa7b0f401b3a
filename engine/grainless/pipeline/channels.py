"""Fitting a picture's channels to a network's, so that any model restores any picture."""

from collections.abc import Callable
from functools import cache

import numpy as np

from grainless.core.planes import Planes, luma, mix_channels
from grainless.core.tiles import Rect

# From brightness and two colour differences to RGB. It is a rotation, so white noise keeps its level.
_FROM_OPPONENT = (np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])).T
_NOISE_PERIOD = 256


@cache
def _noise_pattern() -> Planes:
    return np.random.default_rng(0).standard_normal((2, _NOISE_PERIOD, _NOISE_PERIOD), np.float32)


def colour_noise(area: Rect, level: float) -> Planes:
    """Two planes of white noise that are the same at the same place, whichever tile asks."""
    rows = _noise_pattern().take(range(area.top, area.bottom), 1, mode="wrap")
    return rows.take(range(area.left, area.right), 2, mode="wrap") * np.float32(level)


def residual_of(
    light: Planes, channels: int, task: str, run: Callable[[Planes], Planes], filler: Planes | None = None
) -> Planes:
    """The residual of C×H×W `light`, from a network that `run`s on N×`channels`×H×W.

    A colour network that never saw grey takes noise with no colour in it for detail. For such a one,
    `filler` is the `colour_noise` to show it beside a grey picture.
    """
    residual: Planes
    if len(light) == 4:  # cyan, magenta and yellow as a colour picture, and black as a grey one
        residual = np.concatenate([residual_of(part, channels, task, run) for part in (light[:3], light[3:])])
    elif len(light) == channels:
        residual = run(light[None])[0]
    elif channels == 3 and filler is not None:
        coloured = mix_channels(_FROM_OPPONENT, np.concatenate([light - 0.5, filler])) + np.float32(0.5)
        residual = mix_channels(_FROM_OPPONENT.T[:1], run(coloured[None])[0])
    elif channels == 3:
        residual = run(light.repeat(3, 0)[None]).mean(1)
    elif task == "denoise":
        residual = run(light[:, None])[:, 0]
    else:  # as in the paper, JPEG damage and lost detail are mended in the brightness alone
        residual = run(luma(light)[None])[0].repeat(3, 0)
    return residual

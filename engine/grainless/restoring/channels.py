"""Fitting a picture's channels to a network's, so that any model restores any picture."""

from collections.abc import Callable

import numpy as np

from grainless.planes import Planes, luma, mix_channels

# Brightness and two colour differences. It is a rotation, so white noise keeps its level.
_OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])


def residual_of(light: Planes, channels: int, task: str, run: Callable[[Planes], Planes]) -> Planes:
    """The residual of C×H×W `light`, from a network that `run`s on N×`channels`×H×W."""
    if len(light) == 4:  # cyan, magenta and yellow as a colour picture, and black as a grey one
        return np.concatenate([residual_of(part, channels, task, run) for part in (light[:3], light[3:])])
    if len(light) == channels:
        return _first(run(light[None]))
    if channels == 3:
        return _first(run(light.repeat(3, 0)[None]).mean(1, keepdims=True))
    if task == "denoise":
        rotated = mix_channels(_OPPONENT, light - 0.5) + np.float32(0.5)
        return mix_channels(_OPPONENT.T, run(rotated[:, None])[:, 0])
    # As in the paper, JPEG damage and lost detail are mended in the brightness alone.
    return _first(run(luma(light)[None]).repeat(3, 1))


def _first(batch: Planes) -> Planes:
    first: Planes = batch[0]
    return first

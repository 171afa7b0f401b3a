"""Fitting a picture's channels to a network's, so that any model restores any picture."""

from collections.abc import Callable

import numpy as np

from grainless.core.planes import Planes, luma, mix_channels
from grainless.core.steps import Step

# From brightness and two colour differences to RGB. It is a rotation, so white noise keeps its level.
_FROM_OPPONENT = (np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])).T


def residual_of(
    light: Planes, channels: int, step: Step, run: Callable[[Planes], Planes], filler: Planes | None = None
) -> Planes:
    """The residual of C×H×W `light`, from a network that `run`s on N×`channels`×H×W.

    A colour network that never saw grey takes noise with no colour in it for detail. For such a one,
    `filler` is two planes of white noise to show it beside a grey picture.
    """
    residual: Planes
    if len(light) == 4:  # cyan, magenta and yellow as a colour picture, and black as a grey one
        residual = np.concatenate([residual_of(part, channels, step, run) for part in (light[:3], light[3:])])
    elif len(light) == channels:
        residual = run(light[None])[0]
    elif channels == 3 and filler is not None:
        coloured = mix_channels(_FROM_OPPONENT, np.concatenate([light - 0.5, filler])) + np.float32(0.5)
        residual = mix_channels(_FROM_OPPONENT.T[:1], run(coloured[None])[0])
    elif channels == 3:
        residual = run(light.repeat(3, 0)[None]).mean(1)
    elif step is Step.DENOISE:
        residual = run(light[:, None])[:, 0]
    else:  # as in the paper, JPEG damage, blur and lost detail are mended in the brightness alone
        residual = run(luma(light)[None])[0].repeat(3, 0)
    return residual

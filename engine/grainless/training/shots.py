"""Training samples for the `raw` model."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from grainless.damage.sensor import shoot
from grainless.training.samples import Layout, Sample, Source

_TOE = 0.0031308  # of the sRGB curve


def shooting(scenes: Source) -> Source:
    """Samples made by photographing the clean side of `scenes`. Their error counts once developed."""

    def draw(layout: Layout, rng: Generator) -> Sample:
        shot = shoot(np.stack(np.split(scenes(layout, rng).clean, layout.crops, 2)), rng)
        encoding, gains = shot.encoding, shot.encoding.gains.ravel()
        bend, slope = encoding.noise.parabola
        camera = np.column_stack([shot.to_srgb, bend / gains**2, slope / gains])
        damaged = encoding.planes(encoding.noise.stabilise(shot.samples))
        clean = _srgb(torch.from_numpy(shot.light), torch.from_numpy(shot.to_srgb)).numpy()
        return Sample(np.concatenate(damaged, 2), np.concatenate(clean, 2), 1, encoding.level, camera)

    return draw


def developed(restored: Tensor, cameras: Tensor) -> Tensor:
    """The network's samples×crops×C×H×W planes in sRGB."""
    with torch.autocast(restored.device.type, enabled=False):
        bend, slope = cameras[:, None, :, 3:, None, None].unbind(3)
        stable = restored[:, :, :3]
        return _srgb(stable * (stable.relu() * bend + slope), cameras[:, None, :, :3])


def _srgb(light: Tensor, to_srgb: Tensor) -> Tensor:
    """Nothing is clipped."""
    linear = (to_srgb[..., None, None] * light.unsqueeze(-4)).sum(-3)
    return 1.055 * linear.clamp(min=_TOE) ** (1 / 2.4) - 0.055 + 12.92 * (linear - _TOE).clamp(max=0)

"""Training samples for the `raw` model."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from grainless.damage.sensor import shoot
from grainless.training.samples import Layout, Sample, Source


def shooting(scenes: Source) -> Source:
    """Samples made by photographing the clean side of `scenes`. Their error counts once developed."""

    def draw(layout: Layout, rng: Generator) -> Sample:
        shot = shoot(np.stack(np.split(scenes(layout, rng).clean, layout.crops, 2)), rng)
        encoding = shot.encoding

        def develop(restored: Tensor) -> Tensor:
            with torch.autocast(restored.device.type, enabled=False):
                stable = restored[:, :3] / restored.new_tensor(encoding.gains)
                return shot.develop(encoding.noise.destabilise(stable))

        damaged = encoding.planes(encoding.noise.stabilise(shot.samples))
        clean = shot.develop(torch.from_numpy(shot.light)).numpy()
        return Sample(np.concatenate(damaged, 2), np.concatenate(clean, 2), 1, encoding.level, develop)

    return draw

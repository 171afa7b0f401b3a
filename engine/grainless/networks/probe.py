"""A made-up picture to try networks on."""

import numpy as np
import torch
from torch import Tensor


def probe_picture(channels: int, height: int, width: int) -> Tensor:
    """Patches of many sizes, with hard edges and some noise. It is the same each time."""
    rng, picture = np.random.default_rng(0), np.full((1, channels, height, width), 0.5, np.float32)
    for side, contrast in ((23, 0.5), (7, 0.25), (3, 0.12), (1, 0.08)):
        patches = rng.random((1, channels, -(-height // side), -(-width // side))) - 0.5
        picture += contrast * patches.repeat(side, 2).repeat(side, 3)[..., :height, :width]
    return torch.from_numpy(picture)

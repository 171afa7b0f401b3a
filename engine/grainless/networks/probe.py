"""A made-up picture to try networks on."""

import torch
from torch import Tensor


def probe_picture(channels: int, height: int, width: int) -> Tensor:
    """Patches of many sizes, with hard edges and some noise. It is the same each time."""
    generator = torch.Generator().manual_seed(0)
    picture = torch.full((1, channels, height, width), 0.5, dtype=torch.float32)
    for side, contrast in ((23, 0.5), (7, 0.25), (3, 0.12), (1, 0.08)):
        patches = (
            torch.rand(
                1, channels, -(-height // side), -(-width // side), generator=generator, dtype=torch.float32
            )
            - 0.5
        )
        picture += (
            contrast * patches.repeat_interleave(side, 2).repeat_interleave(side, 3)[..., :height, :width]
        )
    return picture

"""Resizing with the a = -0.5 bicubic of the paper's protocol."""

import torch
from torch.nn import functional

from grainless.core.planes import Planes


def resize(planes: Planes, height: int, width: int, kernel: str = "bicubic") -> Planes:
    """`kernel` is "bicubic", "bilinear" or "area"."""
    if planes.shape[1:] == (height, width):
        return planes
    # Only with antialias does torch use a = -0.5, as Pillow and MATLAB do.
    batch = torch.from_numpy(planes)[None]
    resized = functional.interpolate(batch, (height, width), mode=kernel, antialias=kernel != "area")
    return resized[0].numpy()

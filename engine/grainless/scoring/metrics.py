"""PSNR and SSIM of planes on the 0–1 scale."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from grainless.core.planes import Planes

_WINDOW = 11
_BAND = 256  # rows scored at a time, so that a large photo needs little memory


def psnr(first: Planes, second: Planes) -> float:
    error = float(np.mean(np.square(first - second), dtype=np.float64))
    return -10 * math.log10(error) if error else math.inf


def ssim(first: Planes, second: Planes) -> float:
    """Wang et al. 2004, with their 11×11 Gaussian window, as a mean over the channels."""
    side = min(_WINDOW, *first.shape[1:])
    taps = torch.exp(-((torch.arange(side) - (side - 1) / 2) ** 2) / (2 * 1.5**2))
    taps /= taps.sum()

    def mean(planes: Tensor) -> Tensor:
        kernel = taps.expand(len(planes), 1, 1, side)
        planes = functional.conv2d(planes, kernel, groups=len(planes))
        return functional.conv2d(planes, kernel.transpose(2, 3), groups=len(planes))

    total, count = 0.0, 0
    for top in range(0, first.shape[1] - side + 1, _BAND):
        a, b = (torch.tensor(planes[:, top : top + _BAND + side - 1]) for planes in (first, second))
        mean_a, mean_b = mean(a), mean(b)
        spread = mean(a * a + b * b) - mean_a**2 - mean_b**2
        shared = mean(a * b) - mean_a * mean_b
        brightness = (2 * mean_a * mean_b + 0.01**2) / (mean_a**2 + mean_b**2 + 0.01**2)
        index = brightness * (2 * shared + 0.03**2) / (spread + 0.03**2)
        total, count = total + float(index.sum()), count + index.numel()
    return total / count

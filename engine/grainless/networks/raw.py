"""The `raw` model's network, and what it is given: a sensor's samples as planes with even noise."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from grainless.core.mosaics import Pattern, demosaic, site_colours
from grainless.core.planes import Planes
from grainless.core.sensor_noise import SensorNoise
from grainless.networks.multiscale import Head, MultiScale

_MOSAIC_LEVEL = 0.006  # the network answers in units of its level, and a clean mosaic needs an answer too


class RawNetwork(MultiScale):
    """Reads an `Encoding`'s planes, so it is of no use on other pictures."""

    channels = 4

    def __init__(self, **shape: Any) -> None:
        super().__init__(**shape)
        self.shape["family"] = "raw"
        self.head = Head(self.head.out_channels, extra=12)

    def forward(self, damaged: Tensor, level: Tensor) -> Tensor:
        return functional.pad(super().forward(damaged, level), (0, 0, 0, 0, 0, 1))

    def _read(self, damaged: Tensor, level: Tensor) -> Tensor:
        """It adds, for each colour and each pixel of a 2×2 cell, whether that colour was measured there."""
        sites = functional.pixel_unshuffle(damaged[:, 3:], 2).permute(0, 2, 3, 1)
        planes = super()._read(damaged[:, :3], level).permute(0, 2, 3, 1)
        masks = [(sites == colour).to(planes.dtype) for colour in range(3)]
        return torch.cat([planes, *masks], 3).permute(0, 3, 1, 2)


@dataclass(frozen=True)
class Encoding:
    """The network's first three planes are stabilised samples, white-balanced and plainly demosaiced.

    The fourth has the colour that each pixel measured, or -1 where there is no mosaic. So one network
    serves every pattern in every phase.
    """

    noise: SensorNoise
    balance: tuple[float, ...]
    """The white balance's gain for each colour, with green's 1."""
    pattern: Pattern | None

    @property
    def level(self) -> float:
        """What the network is told."""
        return self.noise.level * float(self.gains.mean()) + (_MOSAIC_LEVEL if self.pattern else 0.0)

    @property
    def gains(self) -> Planes:
        """The white balance as it is after stabilising, which takes a square root."""
        gains: Planes = np.sqrt(np.broadcast_to(np.array(self.balance, np.float32), 3))[:, None, None]
        return gains

    def planes(self, stable: Planes) -> Planes:
        """From ...×1×H×W for a mosaic or a monochrome sensor, or else ...×3×H×W."""
        *crops, _, height, width = stable.shape
        planes = np.empty((*crops, 4, height, width), np.float32)
        if self.pattern:
            planes[..., :3, :, :] = demosaic(stable, self.pattern, self.gains)
            planes[..., 3, :, :] = site_colours(self.pattern, height, width)
        else:
            planes[..., :3, :, :] = stable * self.gains
            planes[..., 3, :, :] = -1
        return planes

"""The `raw` model's network, and what it is given: a sensor's samples as three planes with even noise."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from grainless.core.mosaics import Pattern, demosaic
from grainless.core.planes import Planes
from grainless.core.sensor_noise import SensorNoise
from grainless.networks.multiscale import MultiScale

_MOSAIC_LEVEL = 0.006  # the network answers in units of its level, and a clean mosaic needs an answer too


class RawNetwork(MultiScale):
    """Reads an `Encoding`'s planes, so it is of no use on other pictures."""

    def __init__(self, **shape: Any) -> None:
        super().__init__(**shape)
        self.shape["family"] = "raw"


@dataclass(frozen=True)
class Encoding:
    """The network's planes are stabilised samples, white-balanced and plainly demosaiced.

    It is not told the pattern or its phase, which show in the planes' finest detail.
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
        return demosaic(stable, self.pattern, self.gains) if self.pattern else stable * self.gains

"""A sensor's noise. Light is linear here, with black at 0 and saturation at 1."""

import math
from dataclasses import dataclass

import numpy as np

from grainless.core.planes import Planes

_USUAL_WHITE = 0.5  # cameras leave about a stop of room for highlights


@dataclass(frozen=True)
class SensorNoise:
    """Noise whose variance is `shot * light + read`, as in a DNG's NoiseProfile.

    `stabilise` is the generalised Anscombe transform, after which the noise is the same at any
    brightness. It goes on as a straight line below black, so that no noise is clipped there.
    """

    shot: float
    read: float

    @property
    def level(self) -> float:
        """The noise's σ once stabilised."""
        return math.sqrt(self.shot * _USUAL_WHITE + self.read) * self._scale / (2 * self._root_at_white)

    def scaled(self, factor: float) -> "SensorNoise":
        """Noise of the same kind, with `factor` times the σ."""
        return SensorNoise(self.shot * factor**2, self.read * factor**2)

    def stabilise(self, light: Planes) -> Planes:
        roots = np.sqrt(np.maximum(light, 0) + self._offset)
        roots += math.sqrt(self._offset)
        stable: Planes = light * self._scale
        stable /= roots
        return stable

    def destabilise(self, stable: Planes) -> Planes:
        """The inverse of `stabilise`."""
        bend, slope = self.parabola
        light: Planes = stable * (stable.clip(0) * bend + slope)
        return light

    @property
    def parabola(self) -> tuple[float, float]:
        """Above black, light is the first times a stabilised value's square, plus the second times it."""
        return self._scale**-2, 2 * math.sqrt(self._offset) / self._scale

    @property
    def _offset(self) -> float:
        # Under about one electron, the root's slope at black would grow without bound.
        return min(max(self.read / max(self.shot, 1e-12), self.shot, 5e-5), 100.0)

    @property
    def _root_at_white(self) -> float:
        return math.sqrt(_USUAL_WHITE + self._offset)

    @property
    def _scale(self) -> float:
        return (self._root_at_white + math.sqrt(self._offset)) / _USUAL_WHITE

"""What a camera's sensor measured, and how that becomes a picture to look at."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from grainless.core.mosaics import BAYER, REACH, Pattern, demosaic, demosaic_along_edges, shifted
from grainless.core.planes import Pixels, Planes
from grainless.core.tiles import Rect

BLACK, WHITE = 4096, 65535
"""Of a RAW picture's 16-bit counts. The room under black keeps noise from being clipped there."""
DEVELOPED_PRIMARIES = (0.3127, 0.329, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046)
"""Those of Rec. 2020. The curve is sRGB's."""

_HEADROOM = 2.0  # a camera's JPEG is about a stop brighter than its sensor's scale
_SHOULDER = 0.55  # the developed light above which highlights are compressed
_NEAR_CLIPPING = 0.8  # the sensor's light above which colour fades
_CURVE_STEPS = 1 << 18


def to_counts(light: Planes) -> Planes:
    """On the scale of a RAW picture's pixels, but neither rounded nor clipped."""
    counts: Planes = light * (WHITE - BLACK)
    counts += BLACK
    return counts


def rounded_counts(light: Planes) -> Pixels:
    counts = to_counts(light)
    counts += 0.5
    return counts.clip(0, WHITE, out=counts).astype(np.uint16)


def to_light(counts: Pixels) -> Planes:
    light: Planes = np.subtract(counts, BLACK, dtype=np.float32, order="C")
    light /= WHITE - BLACK
    return light


@dataclass(frozen=True, eq=False)
class Sensor:
    """All of it is upright, like the picture that it belongs to."""

    samples: Pixels
    """Counts. One channel for a mosaic or a monochrome sensor, and otherwise three."""
    pattern: Pattern | None
    balance: tuple[float, ...]
    """The white balance's gain for each of the picture's channels, with green's 1."""
    matrix: Planes
    """From white-balanced camera colour to linear developed colour."""
    exposure: float
    """The stops by which the file asks to be brightened."""
    crop: Rect
    """What a developed picture shows."""
    shading: Planes | None = None
    """Gains that undo the lens's vignetting, on a grid whose corners are the picture's."""

    @property
    def area(self) -> Rect:
        return Rect(0, 0, *self.samples.shape[:2])

    def light(self, area: Rect) -> Planes:
        """The samples in `area`, with black at 0 and saturation at 1."""
        return to_light(self.samples[area.slices].transpose(2, 0, 1))

    def pattern_at(self, area: Rect) -> Pattern | None:
        return self.pattern and shifted(self.pattern, area.top, area.left)

    def plain(self, area: Rect) -> Planes:
        """The counts of `area`, demosaiced with its noise left in."""
        read = area.grown(REACH) & self.area
        light, gains = self.light(read), np.array(self.balance, np.float32)[:, None, None]
        if pattern := self.pattern_at(read):
            light = (demosaic_along_edges if len(pattern) == len(BAYER) else demosaic)(light, pattern, gains)
            light /= gains
        return self.counts(light[:, *area.inside(read).slices], area)

    def counts(self, light: Planes, area: Rect) -> Planes:
        """The picture's planes for the `light` in `area`. Shading comes last, to keep noise even."""
        if self.shading is not None:
            _, rows, columns = self.shading.shape
            down = _interpolation(area.top, area.bottom, self.area.height, rows)
            across = _interpolation(area.left, area.right, self.area.width, columns)
            light = light * np.maximum(down @ self.shading @ across.T, light >= 1)  # clipped stays clipped
        counts = to_counts(light)
        return counts.clip(0, WHITE, out=counts)

    def develop(self, pixels: Pixels) -> Planes:
        """From H×W×C counts to H×W×C developed colour, from 0 to 1. Each pixel is on its own."""
        light = to_light(pixels.transpose(2, 0, 1))
        balance = np.array(self.balance, np.float32) / min(self.balance)
        # Once the most sensitive colour clips, the hue is unknown, and white balance would make it pink.
        clipping = ((light[balance.argmin()] - _NEAR_CLIPPING) / (1 - _NEAR_CLIPPING)).clip(0, 1)
        light *= balance[:, None, None]
        if clipping.any():
            light += (light.max(0) - light) * clipping**2
        curve = _tone_curve(_HEADROOM * 2**self.exposure)
        steps = light.reshape(len(light), -1).T @ (self.matrix.T * np.float32(_CURVE_STEPS))
        return curve.take(steps.astype(np.int32), mode="clip").reshape(pixels.shape)


def exposed(developed: Planes, stops: float) -> Planes:
    """Developed values from 0 to 1, as if they had been developed `stops` brighter. It is for viewing."""
    usual, wanted = _tone_curve(_HEADROOM), _tone_curve(_HEADROOM * 2**stops)
    return np.interp(developed, usual, wanted).astype(np.float32)


def _interpolation(start: int, stop: int, length: int, nodes: int) -> Planes:
    """The matrix that interpolates `nodes` values, spread over `length` pixels, at some of those pixels."""
    places = (np.arange(start, stop, dtype=np.float32) + 0.5) * ((nodes - 1) / length)
    weights: Planes = (1 - np.abs(places[:, None] - np.arange(nodes, dtype=np.float32))).clip(0)
    return weights


@lru_cache(maxsize=4)
def _tone_curve(white: float) -> Planes:
    """For even steps of light up to saturation, which a gain alone would take to `white`."""
    light = np.linspace(0, white, _CURVE_STEPS + 1)
    if white > 1:  # straight up to the shoulder, then bending to reach 1 at saturation
        over = (light - _SHOULDER).clip(0)
        bend = 1 / (1 - _SHOULDER) - 1 / (white - _SHOULDER)
        light += over / (1 + bend * over) - over
    return np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light).astype(np.float32)

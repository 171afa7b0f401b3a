"""A small stand-in for a whole picture, for networks that steer by its averages."""

import numpy as np

from grainless.core.picture import Picture
from grainless.core.planes import Planes, luma, to_planes

_SIDE = 384
_STRIP = 64  # a multiple of JPEG's blocks


def overview(picture: Picture, channels: int) -> Planes:
    """Crops from all over the picture, side by side, as 1×C×H×W. Shrinking would hide the damage."""
    pixels = picture.pixels[np.ix_(_spread(picture.height), _spread(picture.width))]
    light = to_planes(picture.sensor.develop(pixels)) if picture.sensor else picture.bounded_light(pixels)
    light = light[:3] if len(light) >= 3 and channels == 3 else luma(light[:3]).repeat(channels, 0)
    return light[None]


def _spread(length: int) -> list[int]:
    if length <= _SIDE:
        return list(range(length))
    strips, places = _SIDE // _STRIP, length // _STRIP
    starts = ((2 * strip + 1) * places // (2 * strips) * _STRIP for strip in range(strips))
    return [start + offset for start in starts for offset in range(_STRIP)]

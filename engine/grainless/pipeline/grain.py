"""Noise that is the same at the same place, whichever tile asks for it."""

from functools import cache
from itertools import product

import numpy as np

from grainless.core.planes import Planes
from grainless.core.tiles import Rect

_BLOCK = 256
_PATTERN = 2 * _BLOCK


@cache
def _pattern(planes: int) -> Planes:
    return np.random.default_rng(0).standard_normal((planes, _PATTERN, _PATTERN), np.float32)


def white_noise(area: Rect, planes: int = 1) -> Planes:
    """Of σ 1. Each block of it is cut from its own place in one pattern, so that no repeat shows."""
    noise = np.empty((planes, area.height, area.width), np.float32)
    blocks = area.shrunk(_BLOCK)
    for row, column in product(range(blocks.top, blocks.bottom), range(blocks.left, blocks.right)):
        block = Rect(row, column, row + 1, column + 1).enlarged(_BLOCK)
        top, left = np.random.default_rng([row, column]).integers(_PATTERN - _BLOCK, size=2)
        part = block & area
        noise[:, *part.inside(area).slices] = _pattern(planes)[:, top:, left:][:, *part.inside(block).slices]
    return noise

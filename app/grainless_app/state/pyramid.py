"""A picture at its own size and at smaller ones, so that any view reads about a screenful."""

from itertools import pairwise

import numpy as np

from grainless.core.planes import Pixels
from grainless.core.tiles import Rect, split

TILE = 384
"""The side of a drawn tile. The smallest level fits in one."""

_PIECE = 1024


def factors_for(height: int, width: int, enlargement: int = 1) -> list[int]:
    """How many times smaller than the enlarged picture each level is.

    The picture's own levels are all among them, so that they need not be built again.
    """
    own = [1]
    while max(height, width) > TILE * own[-1]:
        own.append(2 * own[-1])
    return [factor for factor in range(1, enlargement) if enlargement % factor == 0] + [
        factor * enlargement for factor in own
    ]


def pyramid_of(pixels: Pixels) -> dict[int, Pixels]:
    """By how many times smaller each level is."""
    levels, whole = {1: pixels}, Rect(0, 0, *pixels.shape[:2])
    for finer, coarser in pairwise(factors_for(whole.height, whole.width)):
        area = whole.shrunk(coarser)
        levels[coarser] = np.empty((area.height, area.width, pixels.shape[2]), pixels.dtype)
        for piece in split(area, _PIECE):
            levels[coarser][piece.slices] = _halved(levels[finer][piece.enlarged(2).slices])
    return levels


def _halved(pixels: Pixels) -> Pixels:
    from grainless.files.vips import image_of, pixels_of

    pixels = pixels.astype(np.float32) if pixels.dtype == np.float16 else pixels
    short = ((0, pixels.shape[0] % 2), (0, pixels.shape[1] % 2), (0, 0))
    return pixels_of(image_of(np.pad(pixels, short, "edge") if np.any(short) else pixels).shrink(2, 2))

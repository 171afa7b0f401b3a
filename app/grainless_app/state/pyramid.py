"""A picture at its own size and at smaller ones, so that any view reads about a screenful."""

import threading
from itertools import pairwise

import numpy as np

from grainless.core.planes import Pixels
from grainless.core.tiles import Rect
from grainless.files.vips import image_of, pixels_of

TILE = 512
"""The side of a drawn tile. The smallest level fits in one."""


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


class Pyramid:
    """Any thread may read `levels`, and any may `update`."""

    def __init__(self, pixels: Pixels, factors: list[int]) -> None:
        self._whole = Rect(0, 0, *pixels.shape[:2])
        self._lock = threading.Lock()
        self.levels = {1: pixels}
        for factor in factors[1:]:
            area = self._whole.shrunk(factor)
            self.levels[factor] = np.zeros((area.height, area.width, pixels.shape[2]), pixels.dtype)

    def update(self, changed: Rect) -> None:
        """Carry a change in the full-size level down to the others."""
        with self._lock:  # neighbouring changes share the pixels on their border
            for finer, coarser in pairwise(self.levels):
                step, area = coarser // finer, changed.shrunk(coarser)
                part = self.levels[finer][area.enlarged(step).slices]
                part = part.astype(np.float32) if part.dtype == np.float16 else part
                short = ((0, -part.shape[0] % step), (0, -part.shape[1] % step), (0, 0))
                whole = np.pad(part, short, "edge") if np.any(short) else part
                self.levels[coarser][area.slices] = pixels_of(image_of(whole).shrink(step, step))

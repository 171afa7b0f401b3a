"""Mending hot and dead pixels. The network removes faint ones, but would take a strong one for detail."""

import numpy as np

from grainless.core.mosaics import Pattern
from grainless.core.planes import Planes

_REACH = 2
_LEAST_SIGMAS = 7.0
_MOST_SPILL = 0.13  # a lens spreads more of a star than this into the four pixels beside it

_DOWN, _ACROSS = (axis.ravel() for axis in np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1])
_DISTANCE = abs(_DOWN) + abs(_ACROSS)


def mend_hot_pixels(plane: Planes, pattern: Pattern | None, sigma: float) -> None:
    """In place, on one plane of samples whose noise is `sigma` at every brightness."""
    cell = np.array(pattern or ((0,),))
    period, least = max(len(cell), _REACH), _LEAST_SIGMAS * sigma
    rows, columns = _suspects(plane, period, least)
    near_rows, near_columns = (
        _mirrored(places[:, None] + offsets, length)
        for places, offsets, length in zip((rows, columns), (_DOWN, _ACROSS), plane.shape, strict=True)
    )
    near, colours = plane[near_rows, near_columns], cell[near_rows % len(cell), near_columns % len(cell)]
    is_other = (near_rows != rows[:, None]) | (near_columns != columns[:, None])
    is_alike = is_other & (colours == colours[:, _DISTANCE == 0])
    values = plane[rows, columns]
    highest, lowest = (
        near.max(1, where=is_alike, initial=-np.inf),
        near.min(1, where=is_alike, initial=np.inf),
    )
    spike = np.maximum(values - highest, lowest - values)
    stands_out = (spike > np.maximum(least, 2 * (highest - lowest))) & is_alike.any(1)

    near, colours, is_other = near[stands_out], colours[stands_out], is_other[stands_out]
    counted = (colours[..., None] == range(3)) & (is_other & (_DISTANCE > 1))[..., None]
    means = (near[..., None] * counted).sum(1) / counted.sum(1).clip(1)
    usual = np.take_along_axis(means, colours, 1)
    spill = abs(near - usual)[:, _DISTANCE == 1].mean(1)
    is_alone = spill < _MOST_SPILL * spike[stands_out]
    plane[rows[stands_out][is_alone], columns[stands_out][is_alone]] = usual[is_alone, len(_DISTANCE) // 2]


def _suspects(plane: Planes, period: int, least: float) -> tuple[np.ndarray, np.ndarray]:
    """A quick sieve: the samples that lie `least` beyond those of their colour a `period` to each side."""
    padded = np.pad(plane, period, constant_values=np.nan)
    inner, before, after = slice(period, -period), slice(-2 * period), slice(2 * period, None)
    up, down, left, right = (
        padded[before, inner],
        padded[after, inner],
        padded[inner, before],
        padded[inner, after],
    )
    highest, lowest = (pick(pick(up, down), pick(left, right)) for pick in (np.fmax, np.fmin))
    return np.divmod(np.flatnonzero((plane > highest + least) | (plane < lowest - least)), plane.shape[1])


def _mirrored(places: np.ndarray, length: int) -> np.ndarray:
    mirrored: np.ndarray = (length - 1 - abs(length - 1 - abs(places))).clip(0)
    return mirrored

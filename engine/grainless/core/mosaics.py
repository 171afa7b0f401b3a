"""Colour filter patterns, and demosaicing them with no network."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grainless.core.planes import Planes

Pattern = tuple[tuple[int, ...], ...]
"""The rows of a colour filter's repeating square. Red is 0, green 1 and blue 2."""

BAYER: Pattern = ((0, 1), (1, 2))
XTRANS: Pattern = tuple(
    tuple("RGB".index(colour) for colour in row)
    for row in ("GGRGGB", "GGBGGR", "BRGRBG", "GGBGGR", "GGRGGB", "RBGBRG")
)
REACH = 6
"""How far from a pixel a demosaic reads, at most."""

_COLOUR_RADIUS = 3
_LENT_DETAIL = 0.7  # the share of a red or blue sample's fine detail that is taken for brightness


def as_pattern(cell: NDArray[np.integer]) -> Pattern:
    return tuple(map(tuple, cell.tolist()))


def shifted(pattern: Pattern, top: int, left: int) -> Pattern:
    """The pattern of a crop whose corner is at `top`, `left`."""
    return as_pattern(np.roll(pattern, (-top, -left), (0, 1)))


def is_known(pattern: Pattern) -> bool:
    """Whether it is Bayer or X-Trans, in any phase."""
    known = XTRANS if len(pattern) == len(XTRANS) else BAYER
    return any(shifted(known, *corner) == pattern for corner in np.ndindex(len(known), len(known)))


def tiled(cell: NDArray[Any], height: int, width: int) -> NDArray[Any]:
    """`cell` repeated down and across."""
    across: NDArray[Any] = cell.take(np.arange(width) % cell.shape[1], 1)
    repeated: NDArray[Any] = across.take(np.arange(height) % len(cell), 0)
    return repeated


def site_colours(pattern: Pattern, height: int, width: int) -> NDArray[np.uint8]:
    return tiled(np.array(pattern, np.uint8), height, width)


def site_masks(pattern: Pattern, height: int, width: int) -> Planes:
    """For each colour, 1 where it is measured and 0 elsewhere."""
    colours = site_colours(pattern, height, width)
    return np.stack([colours == colour for colour in range(3)], dtype=np.float32)


def demosaic(mosaic: Planes, pattern: Pattern, gains: Planes) -> Planes:
    """From ...×1×H×W to ...×3×H×W, times each colour's white balance gain.

    It is linear and serves any pattern. It interpolates green, then smooth differences from green, and
    keeps every sample as it is.
    """
    *_, height, width = mosaic.shape
    weights = _weights(pattern, height, width)
    is_green, others, green_weights, other_weights = weights[1:2], weights[0:3:2], weights[3:4], weights[4:]
    mosaic = mosaic * tiled(gains.ravel()[np.array(pattern)], height, width)
    green = mosaic * is_green
    green += binomial_sums(green, 1) * green_weights
    measured = mosaic - green
    differences = binomial_sums(measured * others, _COLOUR_RADIUS) * other_weights
    detail = (measured - differences) * others
    green += detail.sum(-3, keepdims=True) * _LENT_DETAIL
    differences += green
    differences += detail * (1 - _LENT_DETAIL)
    return np.concatenate([differences[..., :1, :, :], green, differences[..., 1:, :, :]], -3)


def demosaic_along_edges(mosaic: Planes, pattern: Pattern, gains: Planes) -> Planes:
    """As `demosaic`, for one Bayer mosaic. It is not linear, and leaves less false colour.

    Green is interpolated across and down as Hamilton and Adams do, and the steadier of the two prevails.
    """
    _, height, width = mosaic.shape
    mosaic = np.pad(mosaic[0] * tiled(gains.ravel()[np.array(pattern)], height, width), REACH, "reflect")
    down, unrest_down = _differences_down(mosaic)
    across, unrest_across = (plane.T for plane in _differences_down(mosaic.T))
    # They have lost four pixels a side, which leaves the pattern's phase as it was.
    to_green = down + (across - down) * (unrest_down / (unrest_down + unrest_across))
    planes = np.empty((3, height, width), np.float32)
    differences = {}
    for (row, column), colour in np.ndenumerate(pattern):
        sites = np.s_[row::2, column::2]
        if colour == 1:
            to_green[sites] = 0
        else:
            differences[colour] = np.zeros_like(to_green)
            differences[colour][sites] = to_green[sites]
    planes[1] = mosaic[REACH:-REACH, REACH:-REACH] + to_green[2:-2, 2:-2]
    for colour, sparse in differences.items():
        planes[colour] = planes[1] - _inner_sums(sparse[1:-1, 1:-1], 1) / 4
    return planes


def _differences_down(mosaic: Planes) -> tuple[Planes, Planes]:
    """How far the other colour of each column lies above each sample, and how unsteady that is."""
    columns = mosaic[:, 3:-3]
    differences = (columns[1:-3] + columns[3:-1] - columns[2:-2] - (columns[:-4] + columns[4:]) / 2) / 2
    unrest = _inner_sums(abs(differences[2:] - differences[:-2]), 1)
    return differences[2:-2, 1:-1], unrest * unrest + 1e-12


def binomial_sums(planes: Planes, radius: int) -> Planes:
    """Weighted sums around each pixel, with nothing beyond the edges."""
    *rest, height, width = planes.shape
    sums = np.zeros((*rest, height + 2 * radius, width + 2 * radius), np.float32)
    sums[..., radius:-radius, radius:-radius] = planes
    return _inner_sums(sums, radius)


def _inner_sums(planes: Planes, radius: int) -> Planes:
    """Of the pixels that are `radius` or more from the edges."""
    for _ in range(2 * radius):
        planes = planes[..., 1:, :] + planes[..., :-1, :]
        planes = planes[..., 1:] + planes[..., :-1]
    return planes


def _weights(pattern: Pattern, height: int, width: int) -> Planes:
    """They repeat but for the edges, so those of a small mosaic are stretched to this size."""

    def places(length: int) -> NDArray[np.intp]:
        edge, period = _COLOUR_RADIUS, len(pattern)
        cut = max(0, (length - 2 * edge) // period - 1) * period
        place = np.arange(length)
        repeated = np.where(place < edge, place, edge + (place - edge) % period)
        return np.where(place < length - edge, repeated, place - cut)

    rows, columns = places(height), places(width)
    return _small_weights(pattern, int(rows[-1]) + 1, int(columns[-1]) + 1).take(columns, 2).take(rows, 1)


@lru_cache(maxsize=256)
def _small_weights(pattern: Pattern, height: int, width: int) -> Planes:
    """The three masks, then what turns sums of green, of red and of blue into means."""
    masks = site_masks(pattern, height, width)
    green = (1 - masks[1:2]) / np.maximum(binomial_sums(masks[1:2], 1), 1)
    return np.concatenate([masks, green, 1 / np.maximum(binomial_sums(masks[::2], _COLOUR_RADIUS), 1)])

"""How coarsely a picture was quantised as a JPEG, from its file's table and from its pixels.

The pixels tell what no table does: a JPEG that was since stored as PNG, cropped, turned or saved again
more finely. Its DCT coefficients still cluster at multiples of the first table's steps.
"""

from functools import cache
from itertools import product
from statistics import median

import numpy as np

from grainless.core.picture import Picture
from grainless.core.planes import Planes, luma

_BLOCK = 8
_LOW = 3  # frequencies each way. Higher ones are mostly rounded to zero, which tells no step.
_PATCH = 13 * _BLOCK - 1  # 12 whole blocks each way, wherever they start
_PATCHES = 4  # each way, at most
_STEPS = np.arange(3, 161, dtype=np.float32)
_BINS_A_UNIT = 4
_LARGEST = 320  # of the coefficients that are counted
_LEAST_SIGNIFICANCE = 4.5  # standard deviations
_LEAST_AGREEMENT = 0.25
_LEAST_FREQUENCIES = 3


def quantisation_step(picture: Picture) -> float:
    """The typical step of the lowest frequencies of brightness, on the 0–255 scale, or 0 if none shows.

    It is about 21 at libjpeg's quality 30, 12 at 50, 6 at 75, and 2 at 90.
    """
    stated = 0.0
    if picture.quantisation:
        table = np.reshape(picture.quantisation, (_BLOCK, _BLOCK))
        stated = float(median(table[:_LOW, :_LOW].ravel()[1:]))
    if min(picture.height, picture.width) < 3 * _BLOCK:
        return stated
    patches = _patches(picture)
    corners = product((0, _grid_offset(patches)), (0, _grid_offset(patches.swapaxes(1, 2))))
    return max(stated, *(_step_of(_coefficients(patches[:, top:, left:])) for top, left in corners))


def _patches(picture: Picture) -> Planes:
    """Of brightness, from all over the picture, each starting at a multiple of the block's side."""
    height, width = (min(_PATCH, side) for side in (picture.height, picture.width))

    def starts(side: int, length: int) -> list[int]:
        count = min(_PATCHES, side // length)
        return [int(start) // _BLOCK * _BLOCK for start in np.linspace(0, side - length, count)]

    places = product(starts(picture.height, height), starts(picture.width, width))
    pixels = np.concatenate([picture.pixels[y : y + height, x : x + width] for y, x in places])
    brightness: Planes = luma(picture.light(pixels)[:3]).clip(0, 1) * np.float32(255)
    return brightness.reshape(-1, height, width)


def _grid_offset(patches: Planes) -> int:
    """The row other than 0 at which blocks most likely start: the brightness jumps there more than nearby."""
    jumps = np.abs(np.diff(patches, axis=1))
    rises = jumps[:, 1:-1] - np.maximum(jumps[:, :-2], jumps[:, 2:])
    by_row = rises.clip(0, 6).mean((0, 2))  # its first is for row 2
    return max(range(1, _BLOCK), key=lambda row: by_row[(row - 2) % _BLOCK :: _BLOCK].mean())


def _coefficients(patches: Planes) -> Planes:
    """The low frequencies of each block, but its mean. Repeats, as in a drawn pattern, count once."""
    rows, columns = (side // _BLOCK for side in patches.shape[1:])
    blocks = patches[:, : rows * _BLOCK, : columns * _BLOCK].reshape(-1, rows, _BLOCK, columns, _BLOCK)
    coefficients: Planes = np.abs(_products(_cosines(), blocks.swapaxes(2, 3).reshape(-1, _BLOCK**2)))
    return coefficients[:, np.unique(coefficients.sum(0).round(2), return_index=True)[1]]


def _step_of(coefficients: Planes) -> float:
    bins = np.rint(coefficients * _BINS_A_UNIT).astype(int)
    size = _LARGEST * _BINS_A_UNIT
    counts = np.stack([np.bincount(each[each < size], minlength=size) for each in bins]).astype(np.float32)
    agreement, samples = (_products(counts, comb) for comb in _combs())
    significance = agreement * np.sqrt(2 / samples.clip(1))
    significance[agreement < _LEAST_AGREEMENT * samples] = 0
    # A later, finer table fits too, as does any divisor of a step. So the coarsest peak counts.
    is_peak = (significance > _LEAST_SIGNIFICANCE) & (significance > np.roll(significance, 1, 1))
    steps = (is_peak * _STEPS).max(1)
    return float(median(steps[steps > 0])) if np.count_nonzero(steps) >= _LEAST_FREQUENCIES else 0.0


def _products(first: Planes, second: Planes) -> Planes:
    """Of each row with each row. `@` would wake BLAS's threads, which can take longer than the work."""
    products: Planes = np.einsum("ik,jk->ij", first, second)
    return products


@cache
def _cosines() -> Planes:
    waves = np.cos(np.outer(np.arange(_BLOCK) + 0.5, np.arange(_LOW)) * np.pi / _BLOCK)
    waves /= np.linalg.norm(waves, axis=0)
    return np.kron(waves, waves).T[1:].astype(np.float32, order="C")


@cache
def _combs() -> Planes:
    """By step and value: how near the value is to a multiple, from -1 to 1, and whether it counts.

    Values near zero do not, since any photo has many.
    """
    multiples = np.arange(_LARGEST * _BINS_A_UNIT, dtype=np.float32) / _BINS_A_UNIT / _STEPS[:, None]
    counts = multiples > 1 / 3
    return np.stack([np.cos(2 * np.pi * multiples) * counts, counts]).astype(np.float32)

"""Black and white for data on a scale of its own, such as 12 bits in a 16-bit file."""

import numpy as np

from grainless.core.planes import Pixels, white_of

_SAMPLED_SIDE = 200
_BULK = 0.98
"""The share of the pixels that are never strays."""
_GAP = 4
"""Strays are at least this many times as bright as the bulk."""


def data_range(colours: Pixels, declared: tuple[float, float] | None) -> tuple[float, float]:
    """Hot pixels and glints lie outside it, since a range that held them would leave the rest near black."""
    is_float, full = colours.dtype.kind == "f", white_of(colours.dtype)
    if colours.dtype == np.uint8 and declared in (None, (0, full)):
        return 0, full
    if declared and is_float and declared[0] < declared[1]:
        return declared
    sample = sample_of(colours).astype(np.float64)
    bulk = float(np.quantile(sample, _BULK))
    high = _peak(colours, _GAP * bulk)
    low = float(colours.min())
    if -low > high > 0:
        low = -_peak(-colours.astype(np.float32), max(high, -_GAP * float(np.quantile(sample, 1 - _BULK))))
    if declared and declared != (0, full) and declared[0] <= low <= high <= declared[1] > declared[0]:
        return declared
    if not is_float:
        black = -float(2 ** int(-low - 1).bit_length()) if low < 0 else 0.0
        return black, min(full, max(255, 2 ** int(max(high, 0)).bit_length() - 1))
    # In an HDR photo, the sky or a lamp may be far brighter than white.
    ordinary = float(np.quantile(sample, 0.9)) if colours.shape[2] == 3 else bulk
    if low >= -1 and high >= 0.05 and (high <= 2 or 0.05 <= ordinary <= 2):
        return 0, 1
    black = low if -low > high / 4 else 0
    return (black, high) if high > black else (low, low + 1)


def sample_of(colours: Pixels) -> Pixels:
    down, across = (side // _SAMPLED_SIDE | 1 for side in colours.shape[:2])  # odd, not to miss a pattern
    return colours[::down, ::across]


def _peak(values: Pixels, ordinary: float) -> float:
    """The highest value, once strays over `ordinary` are set aside.

    Stars and cells are no strays: they span several pixels, and fade into their surroundings.
    """
    peak = float(values.max())
    if not 0 < ordinary < peak:
        return peak
    brightest = values.max(2)
    while peak > ordinary:
        is_top = brightest > peak / 2
        below = float(brightest.max(where=~is_top, initial=0))
        clustered = np.count_nonzero(is_top[1:, 1:] & is_top[1:, :-1] & is_top[:-1, 1:])
        is_scattered = clustered <= np.count_nonzero(is_top) // 20
        if not (is_scattered or below * _GAP < peak):
            break
        brightest[is_top], peak = 0, below
    return peak

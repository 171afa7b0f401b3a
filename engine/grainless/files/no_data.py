"""The areas of a map that hold a mark, such as 65535 or NaN, in place of a measurement."""

import math

import numpy as np
from numpy.typing import NDArray

from grainless.core.planes import Pixels, white_of
from grainless.files.photo import NoData


def hide_no_data(pixels: Pixels, has_alpha: bool, value: float) -> tuple[Pixels, NoData | None]:
    """Make the area transparent. It mirrors the data around it, so that no filter meets an edge."""
    colours = pixels[..., : pixels.shape[2] - has_alpha]
    area = _is_marked(colours, value)
    if not area.any():
        return pixels, NoData(value, np.zeros((1, 1, 1), np.uint8), added_alpha=False)
    opaque = np.full((*area.shape, 1), white_of(pixels.dtype), pixels.dtype)
    hidden = pixels.copy() if has_alpha else np.concatenate([pixels, opaque], 2)
    is_empty_row = np.asarray(area.all(1))
    if is_empty_row.all():
        hidden[...] = 0
    else:
        for row in np.flatnonzero(area.any(1) & ~is_empty_row):
            hidden[row] = hidden[row, _mirrored(area[row])]
        hidden[is_empty_row] = hidden[_mirrored(is_empty_row)[is_empty_row]]
        hidden[area, -1] = 0
    return hidden, NoData(value, area[..., None].view(np.uint8), added_alpha=not has_alpha)


def mark_no_data(colours: Pixels, area: NDArray[np.bool_], value: float) -> Pixels:
    """Put the mark back. A measurement that has come to equal it is moved by one step."""
    marked = colours.copy()
    if colours.dtype.kind != "f" and (clashes := _is_marked(colours, value)).any():
        marked[clashes] = value - 1 if value > 0 else value + 1
    if area.any():
        marked[area] = value
    return marked


def _is_marked(colours: Pixels, value: float) -> NDArray[np.bool_]:
    if math.isnan(value):
        return np.asarray(np.isnan(colours).any(2))
    with np.errstate(over="ignore"):  # the tag's digits may round past the largest float
        return np.asarray((colours == value).all(2))


def _mirrored(is_missing: NDArray[np.bool_]) -> NDArray[np.intp]:
    """For each place in a line, the place that it takes its value from."""
    known, places = np.flatnonzero(~is_missing), np.arange(len(is_missing))
    nearest = np.searchsorted((known[1:] + known[:-1]) / 2, places)
    rank = (nearest - (places - known[nearest])) % (2 * len(known))
    sources: NDArray[np.intp] = known[np.minimum(rank, 2 * len(known) - 1 - rank)]
    return sources

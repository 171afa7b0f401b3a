"""What a stage takes out of a picture, kept tile by tile, so that strengths and masks need no network."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
import torch
from torch.nn import functional

from grainless.core.planes import Pixels, Planes
from grainless.core.tiles import Grid, Rect


class Change:
    """The light that is taken out of one tile at full strength, as H×W×C. Any thread may read it."""

    def __init__(self, tile: Rect, residual: Planes, is_shallow: bool, checksum: int | None) -> None:
        self.tile = tile
        self.checksum = checksum
        """Of the pixels that it was made from, where that may save making it again."""
        # Half precision errs by a fraction of one step in 255, which only deeper pictures would keep.
        dtype = torch.float16 if is_shallow else torch.float32
        values = torch.from_numpy(residual).permute(1, 2, 0).to(dtype, memory_format=torch.contiguous_format)
        self._levels: dict[int, Pixels] = {1: values.numpy()}

    @property
    def nbytes(self) -> int:
        return sum(level.nbytes for level in list(self._levels.values()))

    def shrunk(self, factor: int) -> Pixels:
        """Its share of each pixel of `tile.shrunk(factor)`. Those on the border are shared with others."""
        if factor not in self._levels:
            finer = max(known for known in list(self._levels) if factor % known == 0)
            own, whole = self.tile.shrunk(finer), self.tile.shrunk(factor).enlarged(factor // finer)
            padding = (
                own.left - whole.left,
                whole.right - own.right,
                own.top - whole.top,
                whole.bottom - own.bottom,
            )
            planes = functional.pad(torch.from_numpy(self._levels[finer]).permute(2, 0, 1)[None], padding)
            self._levels[factor] = functional.avg_pool2d(planes, factor // finer)[0].permute(1, 2, 0).numpy()
        return self._levels[factor]


@dataclass(frozen=True)
class Changes:
    """Those of one stage, for one input to it."""

    grid: Grid
    source: Hashable
    """Stands for the input: the earlier stages and how they are blended."""
    done: dict[Rect, Change] = field(default_factory=dict)
    stale: dict[Rect, Change] = field(default_factory=dict)
    """Made from an earlier input. They are shown until their tiles are done again."""

    @property
    def nbytes(self) -> int:
        return sum(change.nbytes for change in [*self.done.values(), *self.stale.values()])

    def for_source(self, source: Hashable) -> "Changes":
        return self if source == self.source else Changes(self.grid, source, {}, self.stale | self.done)

    def copy(self) -> "Changes":
        return Changes(self.grid, self.source, dict(self.done), dict(self.stale))

    def add(self, change: Change) -> None:
        self.done[change.tile] = change
        self.stale.pop(change.tile, None)

    def latest(self, tile: Rect) -> Change | None:
        stale = self.stale.get(tile)  # first, since another thread may be replacing it
        return self.done.get(tile, stale)

    def read(self, area: Rect, factor: int, channels: int) -> Pixels:
        """A float32 copy of `area` of the whole, shrunk `factor` times, with zeros for missing tiles."""
        changes = [
            change for tile in self.grid.overlapping(area.enlarged(factor)) if (change := self.latest(tile))
        ]
        if len(changes) == 1 and changes[0].tile.shrunk(factor) == area:
            return _widened(changes[0].shrunk(factor))
        total = np.zeros((area.height, area.width, channels), np.float32)
        for change in changes:
            covered = change.tile.shrunk(factor)
            part = covered & area
            total[part.inside(area).slices] += _widened(change.shrunk(factor)[part.inside(covered).slices])
        return total


def _widened(values: Pixels) -> Pixels:
    """Torch reads half precision twenty times as fast as NumPy."""
    return torch.from_numpy(values).to(torch.float32, copy=True).numpy()

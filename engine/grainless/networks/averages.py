"""Averages over the whole picture, which networks such as NAFNet and FBCNN steer by.

Taken tile by tile, they would differ from one tile to the next, and leave seams. So they are taken once,
and every tile is given the same.
"""

import itertools
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from torch import Tensor, nn

_current = threading.local()


class SharedAverage(nn.Module):
    """Stands in for a global average pool."""

    def forward(self, features: Tensor) -> Tensor:
        averages: list[Tensor] | None = getattr(_current, "averages", None)
        # `len` comes first, as it stops a trace, which would drop the sharing.
        if len(features) > 1 or averages is None:
            return features.mean((-2, -1), keepdim=True)
        index: int = next(_current.indices)
        if index == len(averages):
            averages.append(features.mean((-2, -1), keepdim=True).cpu())
        return averages[index].to(features, copy=True)


def share_averages(module: nn.Module) -> bool:
    """Replace each global average pool in `module`, and say whether there were any."""
    pools = [
        (parent, name)
        for parent in module.modules()
        for name, child in parent.named_children()
        if isinstance(child, nn.AdaptiveAvgPool2d) and child.output_size in (1, (1, 1))
    ]
    for parent, name in pools:
        setattr(parent, name, SharedAverage())
    return bool(pools)


@contextmanager
def averaging(averages: list[Tensor] | None) -> Iterator[None]:
    """For one run on this thread. An empty list is filled with its averages, and a full one supplies them."""
    _current.averages, _current.indices = averages, itertools.count()
    try:
        yield
    finally:
        _current.averages = None

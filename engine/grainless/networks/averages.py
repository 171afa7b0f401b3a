"""Averages over the whole picture, which networks such as NAFNet and FBCNN steer by.

Taken tile by tile, they would differ from one tile to the next, and leave seams. So they are taken once,
and every tile is given the same.
"""

import itertools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import MethodType
from typing import Any

from torch import Tensor, nn

_current = threading.local()


def _shared_mean(features: Tensor) -> Tensor:
    averages: list[Tensor] | None = getattr(_current, "averages", None)
    # `len` comes first, as it stops a trace, which would drop the sharing.
    if len(features) > 1 or averages is None:
        return features.mean((-2, -1), keepdim=True)
    index: int = next(_current.indices)
    if index == len(averages):
        averages.append(features.mean((-2, -1), keepdim=True).cpu())
    return averages[index].to(features, copy=True)


def _pool(_: nn.Module, features: Tensor) -> Tensor:
    return _shared_mean(features)


def _gate(block: Any, features: Tensor) -> Any:
    return block.forward_mean(features, _shared_mean(features))


def share_averages(module: nn.Module) -> bool:
    """Make each part of `module` that takes a global average share it, and say whether there were any."""
    parts = list(module.modules())
    pools = [
        part for part in parts if isinstance(part, nn.AdaptiveAvgPool2d) and part.output_size in (1, (1, 1))
    ]
    gates = [part for part in parts if hasattr(part, "forward_mean")]  # Real-CUGAN's
    for found, forward in ((pools, _pool), (gates, _gate)):
        for part in found:
            vars(part)["forward"] = MethodType(forward, part)
    return bool(pools or gates)


@contextmanager
def averaging(averages: list[Tensor] | None) -> Iterator[None]:
    """For one run on this thread. An empty list is filled with its averages, and a full one supplies them."""
    _current.averages, _current.indices = averages, itertools.count()
    try:
        yield
    finally:
        _current.averages = None

"""Memory that is used again. Fresh pages for each layer would cost as much as the layer."""

import threading
import weakref
from bisect import bisect_left, insort
from collections import deque

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from grainless.core.planes import Planes

_ALIGNMENT = 16  # floats in a cache line
_KEPT = 3 << 25  # floats kept between jobs

_free: list[Planes] = []
_returned: deque[Planes] = deque()  # a finalizer may run on a thread that holds the lock
_lock = threading.Lock()


def _collect() -> None:
    while _returned:
        insort(_free, _returned.pop(), key=len)


def empty(size: int) -> Tensor:
    """`size` floats, which come back when the tensor and its views are gone."""
    needed = size + _ALIGNMENT
    with _lock:
        _collect()
        fitting = bisect_left(_free, needed, key=len)
        # A new one has room to spare, so that tiles which differ a little can share it.
        buffer = _free.pop(fitting) if fitting < len(_free) else np.empty(needed * 9 // 8, np.float32)
    start = -buffer.ctypes.data // 4 % _ALIGNMENT
    view = buffer[start : start + size]
    weakref.finalize(view, _returned.append, buffer)
    return torch.from_numpy(view)


def padded(values: Tensor, channels: int) -> Tensor:
    """Contiguous, and with zeros up to this many `channels` on the last axis."""
    missing = channels - values.shape[-1]
    return (functional.pad(values, (0, missing)) if missing else values).contiguous()


def release() -> None:
    """Give back all but what a small photo needs."""
    with _lock:
        _collect()
        while sum(map(len, _free)) > _KEPT:
            _free.pop()

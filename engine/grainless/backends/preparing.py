"""Putting a network on the tuned path: batch norm folded, channels last, and fast layers on the CPU."""

import copy
import threading
from collections.abc import Callable
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from grainless.backends.devices import CPU
from grainless.backends.fast.layers import accelerate
from grainless.networks import Network

Forward = Callable[[Tensor, float, bool], Tensor]
"""From N×C×H×W pixels, their level and whether to use half precision, to the residual on the CPU."""

_prepared: WeakKeyDictionary[Network, dict[torch.device, Forward]] = WeakKeyDictionary()
_preparing = threading.Lock()


def prepare(network: Network, device: torch.device) -> Forward:
    """The result is kept, so the network's weights must not change afterwards."""
    with _preparing:
        by_device = _prepared.setdefault(network, {})
        if device not in by_device:
            by_device[device] = _tune(network, device)
        return by_device[device]


def _tune(network: Network, device: torch.device) -> Forward:
    tuned = copy.deepcopy(network.for_inference()).eval().requires_grad_(False)
    tuned.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    if device == CPU:
        accelerate(tuned)

    @torch.inference_mode()
    def forward(damaged: Tensor, level: float, half: bool) -> Tensor:
        levels = torch.full((1,), level, dtype=torch.float32, device=device)
        with torch.autocast(device.type, torch.float16) if half else torch.autocast("cpu", enabled=False):
            residuals = [tuned(picture.to(device), levels).cpu() for picture in damaged.split(1)]
        return residuals[0] if len(residuals) == 1 else torch.cat(residuals)

    return forward

"""Running a network on a device, and falling back when that device fails."""

import copy
import math
import threading
from collections.abc import Callable
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from grainless.devices import CPU, is_out_of_memory
from grainless.errors import GrainlessError
from grainless.fast.layers import accelerate
from grainless.jobs import Notify
from grainless.networks import Network
from grainless.planes import Planes
from grainless.restoring.tiles import Rect, split

Forward = Callable[[Tensor, float], Tensor]
"""From N×C×H×W pixels and their level to the residual, both on the CPU."""

_GPU_TILE = 1536
_FULL_TILES = 4  # the memory of this many is shared out among any more threads
_SMALLEST_TILE = 64

_prepared: WeakKeyDictionary[Network, dict[torch.device, Forward]] = WeakKeyDictionary()
_preparing = threading.Lock()


def prepare(network: Network, device: torch.device) -> Forward:
    """`network` on the tuned path. Its weights must not change afterwards."""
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
    def forward(damaged: Tensor, level: float) -> Tensor:
        levels = torch.full((1,), level, dtype=torch.float32, device=device)
        residuals = [tuned(picture.to(device), levels).cpu() for picture in damaged.split(1)]
        return residuals[0] if len(residuals) == 1 else torch.cat(residuals)

    return forward


class Runner:
    """Out of memory, it tries smaller tiles, then the CPU. A broken answer goes to the CPU at once."""

    def __init__(self, network: Network, device: torch.device, notify: Notify) -> None:
        self._network, self._notify = network, notify
        self.device = device
        self._smaller_tile: int | None = None

    def plan(self, area: Rect) -> tuple[list[Rect], int]:
        """The tiles to cut `area` into, and how many of them to work on at once."""
        network = self._network
        side, threads = (network.tile, torch.get_num_threads()) if self.device == CPU else (_GPU_TILE, 1)
        side = round(side * min(1, _FULL_TILES / threads) ** 0.5)
        tiles = split(area, side, network.alignment, network.margin, threads)
        return tiles, min(threads, len(tiles))

    def residual(self, damaged: Planes, keep: Rect, level: float) -> Planes:
        """The `keep` part of the residual of N×C×H×W pictures, whose rest is margin."""
        while True:
            try:
                residual = self._in_tiles(damaged, keep, level)
            except RuntimeError as error:
                if self.device == CPU or not is_out_of_memory(error):
                    raise
                side = (self._smaller_tile or math.isqrt(keep.area)) // 2
                if side >= _SMALLEST_TILE:
                    self._smaller_tile = side
                    self._notify(
                        f"The GPU ran out of memory, so it is using smaller tiles, of {side} pixels."
                    )
                else:
                    self._use_cpu("The GPU ran out of memory")
                continue
            fault = _fault(damaged[:, :, *keep.slices], residual)
            if fault is None:
                return residual
            if self.device == CPU:
                raise GrainlessError(f"The model gave {fault}. Try another model.")
            self._use_cpu(f"The GPU gave {fault}")

    def _use_cpu(self, cause: str) -> None:
        self.device, self._smaller_tile = CPU, self._network.tile
        self._notify(f"{cause}, so the CPU has taken over.")

    def _in_tiles(self, damaged: Planes, keep: Rect, level: float) -> Planes:
        network, forward = self._network, prepare(self._network, self.device)

        def run(tile: Rect) -> Planes:
            read = tile.grown(network.margin) & Rect(0, 0, *damaged.shape[2:])
            part = damaged[:, :, *read.slices]
            below, beside = -read.height % network.alignment, -read.width % network.alignment
            if below or beside:
                part = np.pad(part, ((0, 0), (0, 0), (0, below), (0, beside)), "reflect")
            return forward(torch.from_numpy(part), level).numpy()[:, :, *tile.inside(read).slices]

        if self._smaller_tile is None:
            return run(keep)
        residual = np.empty_like(damaged[:, :, *keep.slices])
        for tile in split(keep, self._smaller_tile, network.alignment, network.margin):
            residual[:, :, *tile.inside(keep).slices] = run(tile)
        return residual


def _fault(damaged: Planes, residual: Planes) -> str | None:
    if not torch.from_numpy(residual).sum().isfinite():
        return "values that are not numbers"
    before = damaged[:, :, ::4, ::4]
    if before.size > 16 and (before - residual[:, :, ::4, ::4]).max() < 0.5 / 255:
        # Noise on true black is the exception: about half of it lies at or below zero.
        was_lit = before.mean() > 0.15 or (before > 4 / 255).mean() > 0.75
        return "a black picture" if was_lit else None
    return None

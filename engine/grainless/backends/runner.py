"""Running a network on a device, and falling back when that device fails."""

import math
import threading
from dataclasses import dataclass, replace

import numpy as np
import torch

from grainless.backends.devices import CPU, is_out_of_memory
from grainless.backends.preparing import prepare
from grainless.core.errors import GrainlessError
from grainless.core.jobs import Notify
from grainless.core.planes import Planes
from grainless.core.tiles import Rect, split
from grainless.networks import Network

_GPU_TILE = 1536
_GPU_THREADS = 2  # one tile is made ready and sent while another runs
_FULL_TILES = 4  # on the CPU, the memory of this many is shared out among any more threads
_SMALLEST_TILE = 64


@dataclass(frozen=True)
class _Way:
    device: torch.device
    half: bool = False
    tile: int | None = None
    """The side of the pieces that each planned tile is cut into, if it is."""


class Runner:
    """Several threads may use it at once.

    Out of memory, it tries smaller tiles and then the CPU. After a broken answer, it tries full
    precision and then the CPU.
    """

    def __init__(self, network: Network, device: torch.device, notify: Notify, allows_half: bool) -> None:
        self._network, self._notify = network, notify
        self._way = _Way(device, half=allows_half and device.type == "cuda")
        self._lock = threading.Lock()

    @property
    def device(self) -> torch.device:
        return self._way.device

    def plan(self, area: Rect, cores: int) -> tuple[list[Rect], int]:
        """The tiles to cut `area` into, and how many of them to work on at once."""
        network = self._network
        if self.device == CPU:
            threads = cores
            side = round(network.tile * min(1, _FULL_TILES / threads) ** 0.5)
            tiles = split(area, side, network.alignment, network.margin, threads)
        else:
            tiles, threads = split(area, _GPU_TILE, network.alignment, network.margin), _GPU_THREADS
        return tiles, min(threads, len(tiles))

    def residual(self, damaged: Planes, keep: Rect, level: float) -> Planes:
        """The `keep` part of the residual of N×C×H×W pictures, whose rest is margin."""
        on_cpu = _Way(CPU, tile=self._network.tile)
        while True:
            way = self._way
            try:
                residual = self._run(way, damaged, keep, level)
            except RuntimeError as error:
                if way.device == CPU or not is_out_of_memory(error):
                    raise
                side = (way.tile or math.isqrt(keep.area)) // 2
                if side >= _SMALLEST_TILE:
                    remedy = f"it is using smaller tiles, of {side} pixels"
                    self._change(way, replace(way, tile=side), f"The GPU ran out of memory, so {remedy}.")
                else:
                    self._change(way, on_cpu, "The GPU ran out of memory, so the CPU has taken over.")
                continue
            fault = _fault(damaged[:, :, *keep.slices], residual)
            if fault is None:
                return residual
            if way.device == CPU:
                raise GrainlessError(f"The model gave {fault}. Try another model.")
            if way.half:
                self._change(
                    way, replace(way, half=False), f"The GPU gave {fault}, so it is using full precision."
                )
            else:
                self._change(way, on_cpu, f"The GPU gave {fault}, so the CPU has taken over.")

    def _change(self, failed: _Way, way: _Way, message: str) -> None:
        with self._lock:
            if self._way is failed:  # or another thread has already moved on from it
                self._way = way
                self._notify(message)

    def _run(self, way: _Way, damaged: Planes, keep: Rect, level: float) -> Planes:
        network, forward = self._network, prepare(self._network, way.device)

        def run(tile: Rect) -> Planes:
            read = tile.grown(network.margin) & Rect(0, 0, *damaged.shape[2:])
            part = damaged[:, :, *read.slices]
            below, beside = -read.height % network.alignment, -read.width % network.alignment
            if below or beside:
                channels_last = part.transpose(0, 2, 3, 1)
                part = np.pad(channels_last, ((0, 0), (0, below), (0, beside), (0, 0)), "reflect").transpose(
                    0, 3, 1, 2
                )
            return forward(torch.from_numpy(part), level, way.half).numpy()[:, :, *tile.inside(read).slices]

        if way.tile is None:
            return run(keep)
        residual = np.empty_like(damaged[:, :, *keep.slices])
        for tile in split(keep, way.tile, network.alignment, network.margin):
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

"""Running a network on tiles, and falling back when a backend fails."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch

from grainless.backends.backend import Backend, FastCpu, Gpu, backend_for
from grainless.backends.devices import is_out_of_memory
from grainless.core.errors import GrainlessError
from grainless.core.jobs import Notify
from grainless.core.planes import Planes
from grainless.core.resampling import resize
from grainless.core.tiles import Rect, split
from grainless.networks import Network

_SMALLEST_TILE = 64
_SLACK = 2  # times the area of a backend's tile. A larger one is cut up, to bound the memory.


@dataclass(frozen=True)
class _Way:
    backend: Backend
    side: int | None = None
    """Of the pieces that tiles are cut into, once the backend's own have proved too large."""
    warning: str | None = None


class Runner:
    """Several threads may use it at once.

    A GPU that runs out of memory gets smaller tiles. After any other failure, half precision gives way
    to full, a GPU to the CPU, and the fast layers to torch's. One warning names the way that then worked.
    """

    def __init__(self, network: Network, device: torch.device, notify: Notify, allows_half: bool) -> None:
        self._network, self._notify = network, notify
        self._way = self._announced = _Way(backend_for(network, device, allows_half))
        self._lock, self._surveying = threading.Lock(), threading.Lock()
        self._overview: Callable[[], Planes] | None = None
        self._averages: list[torch.Tensor] | None = None

    @property
    def device(self) -> torch.device:
        return self._way.backend.device

    def threads(self, cores: int) -> int:
        """How many tiles to work on at once."""
        return self._way.backend.threads(cores)

    def tile_side(self, cores: int) -> int:
        """In the pixels that the network reads."""
        return self._way.backend.tile_side(self._network, cores)

    def plan(self, area: Rect, cores: int) -> tuple[list[Rect], int]:
        """The tiles to cut `area` into, and how many of them to work on at once."""
        network, threads = self._network, self.threads(cores)
        at_once = 1 if isinstance(self._way.backend, Gpu) else threads
        tiles = split(area, self.tile_side(cores), network.alignment, network.margin, at_once)
        return tiles, min(threads, len(tiles))

    def take_averages_from(self, overview: Callable[[], Planes]) -> None:
        """For a network that `takes_averages`. It is shown this 1×C×H×W picture before the first tile."""
        self._overview = overview

    def residual(self, damaged: Planes, keep: Rect, level: float, scale: int = 1) -> Planes:
        """What the network removes from the `keep` part of N×C×H×W pictures, whose rest is margin.

        `scale` is for a network that enlarges by itself. The residual is then that of the bicubic
        enlargement by `scale`, whatever the network's own is.
        """
        with self._surveying:
            if self._overview:
                whole, self._averages = self._overview(), []
                self._residual(whole, Rect(0, 0, *whole.shape[2:]), level, self._network.scale)
                self._overview = None
        return self._residual(damaged, keep, level, scale)

    def _residual(self, damaged: Planes, keep: Rect, level: float, scale: int) -> Planes:
        while True:
            way = self._way
            try:
                residual = self._in_pieces(way, damaged, keep, level, scale)
                fault = _fault(damaged[:, :, *keep.slices], residual, scale)
            except Exception as error:  # a driver or a compiler can fail in any way
                self._change(way, _after_error(way, error, keep))
                continue
            if fault is None:
                self._announce(way)
                return residual
            if not isinstance(way.backend, Gpu):
                raise GrainlessError(f"The model gave {fault}. Try another model.")
            backend, remedy = way.backend.fallback()
            self._change(way, _Way(backend, way.side, f"The GPU gave {fault}, so {remedy}."))

    def _change(self, failed: _Way, way: _Way) -> None:
        with self._lock:
            if self._way is failed:  # or another thread has already moved on from it
                self._way = way

    def _announce(self, way: _Way) -> None:
        with self._lock:
            if way.warning and way is self._way and way is not self._announced:
                self._announced = way
                self._notify(way.warning)

    def _in_pieces(self, way: _Way, damaged: Planes, keep: Rect, level: float, scale: int) -> Planes:
        network = self._network
        side = way.side or way.backend.tile_side(network, 1)
        if keep.area <= side**2 * (1 if way.side else _SLACK):
            return self._piece(way.backend, damaged, keep, level, scale)
        whole = keep.enlarged(scale)
        residual = np.empty((*damaged.shape[:2], whole.height, whole.width), np.float32)
        for piece in split(keep, side, network.alignment, network.margin):
            place = piece.enlarged(scale).inside(whole)
            residual[:, :, *place.slices] = self._piece(way.backend, damaged, piece, level, scale)
        return residual

    def _piece(self, backend: Backend, damaged: Planes, keep: Rect, level: float, scale: int) -> Planes:
        network, step = self._network, self._network.alignment
        read = keep.grown(network.margin).shrunk(step).enlarged(step) & Rect(0, 0, *damaged.shape[2:])
        part = damaged[:, :, *read.slices]
        if network.gives_picture:
            part = part.clip(0, 1)  # what lies beyond stays in the result, as the residual has none of it
        padded = torch.from_numpy(_padded(part, network.size_multiple))
        answer = backend.run(network, padded, level, self._averages).numpy()
        answer = answer[:, :, : read.height * network.scale, : read.width * network.scale]
        kept = keep.inside(read).enlarged(scale).slices
        if not network.gives_picture:
            return answer[:, :, *kept]
        size = read.height * scale, read.width * scale
        return _resized(part, size)[:, :, *kept] - _resized(answer, size)[:, :, *kept]


def _padded(pictures: Planes, multiple: int) -> Planes:
    below, beside = (-length % multiple for length in pictures.shape[2:])
    if not (below or beside):
        return pictures
    channels_last = np.pad(
        pictures.transpose(0, 2, 3, 1), ((0, 0), (0, below), (0, beside), (0, 0)), "reflect"
    )
    return channels_last.transpose(0, 3, 1, 2)


def _resized(pictures: Planes, size: tuple[int, int]) -> Planes:
    resized = [resize(planes, *size) for planes in pictures]
    return resized[0][None] if len(resized) == 1 else np.stack(resized)


def _after_error(way: _Way, error: Exception, keep: Rect) -> _Way:
    """The next way to try. With none left, the error is raised."""
    is_gpu = isinstance(way.backend, Gpu)
    if is_out_of_memory(error):
        if not is_gpu:
            raise MemoryError from error
        side = min(way.side or math.inf, math.isqrt(keep.area)) // 2
        if side < _SMALLEST_TILE:
            return _Way(FastCpu(), None, "The GPU ran out of memory, so the CPU has taken over.")
        warning = f"The GPU ran out of memory, so it is using smaller tiles, of {side} pixels."
        return replace(way, side=int(side), warning=warning)
    cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
    fallback = way.backend.fallback()
    if fallback is None:
        raise GrainlessError(f"The model could not be run ({cause}). Try another model.") from error
    backend, remedy = fallback
    return _Way(backend, None, f"The {'GPU' if is_gpu else 'fast code'} failed ({cause}), so {remedy}.")


def _fault(damaged: Planes, residual: Planes, scale: int) -> str | None:
    if not torch.from_numpy(residual).sum().isfinite():
        return "values that are not numbers"
    before, removed = (
        damaged[:, :, ::4, ::4],
        residual[:, :, scale // 2 :: 4 * scale, scale // 2 :: 4 * scale],
    )
    left = (before - removed).max() if scale == 1 else abs(before.mean() - removed.mean())
    if before.size > 16 and left < 0.5 / 255:
        # Noise on true black is the exception: about half of it lies at or below zero.
        was_lit = before.mean() > 0.15 or (before > 4 / 255).mean() > 0.75
        return "a black picture" if was_lit else None
    return None

"""The ways to run a network: fast CPU code, plain torch on the CPU, and a GPU."""

import math
import threading
from dataclasses import dataclass
from typing import cast
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from grainless.backends.devices import CPU
from grainless.backends.threads import on_gpu_thread
from grainless.networks import Network
from grainless.networks.averages import averaging

_FULL_TILES = 4  # on the CPU, the memory of this many is shared out among any more threads
_LEAST_MARGINS = 3  # across a tile
_GPU_TILE = 1536  # at most
_GPU_THREADS = 2  # one tile is made ready while another runs

_prepared: WeakKeyDictionary[Network, dict["Backend", nn.Module]] = WeakKeyDictionary()
_preparing = threading.Lock()


@dataclass(frozen=True)
class Backend:
    """Plain torch on the CPU, with one tile to a core. The others refine it."""

    device: torch.device = CPU

    def threads(self, cores: int) -> int:
        """How many tiles to work on at once."""
        return cores

    def tile_side(self, network: Network, cores: int) -> int:
        """The margins count as memory too, unless that would leave a tile little but its margins."""
        share, margins = math.sqrt(min(1, _FULL_TILES / cores)), 2 * network.margin
        least = min(network.tile * share, _LEAST_MARGINS * network.margin)
        return round(max(least, (network.tile + margins) * share - margins))

    def fallback(self) -> tuple["Backend", str] | None:
        """What takes over when this one fails, and how to say so."""
        return None

    def run(
        self, network: Network, damaged: Tensor, level: float, averages: list[Tensor] | None = None
    ) -> Tensor:
        """The network's answer, on the CPU. Its weights must not change after the first call."""
        with _preparing:
            by_backend = _prepared.setdefault(network, {})
            if self not in by_backend:
                by_backend[self] = self._prepare(network)
        answers = []
        with torch.inference_mode():
            levels = torch.full((1,), level, dtype=torch.float32, device=self.device)
            for picture in damaged.split(1):
                with averaging(averages):
                    answers.append(by_backend[self](picture.to(self.device), levels).float().cpu())
            return torch.cat(answers) if len(answers) > 1 else cast(Tensor, answers[0])

    def _prepare(self, network: Network) -> nn.Module:
        prepared = network.for_inference().to(self.device)
        return nn.utils.convert_conv2d_weight_memory_format(prepared, torch.channels_last)


@dataclass(frozen=True)
class FastCpu(Backend):
    """Compiled code for the layers that it has, and torch for the rest."""

    integers: bool = False
    """Whether products may be taken in 16-bit integers, which errs by a fraction of one step in 255."""

    def fallback(self) -> tuple[Backend, str]:
        return Backend(), "torch's own layers have taken over"

    def _prepare(self, network: Network) -> nn.Module:
        from grainless.backends.fast.choosing import accelerated, for_this_processor

        compiled = for_this_processor()
        fast = compiled and accelerated(network.for_inference, compiled, self.integers)
        return fast or super()._prepare(network)


@dataclass(frozen=True)
class Gpu(Backend):
    half: bool = False

    def threads(self, cores: int) -> int:
        return _GPU_THREADS

    def tile_side(self, network: Network, cores: int) -> int:
        return min(_GPU_TILE, 3 * network.tile)

    def fallback(self) -> tuple[Backend, str]:
        if self.half:
            return Gpu(self.device), "it is using full precision"
        return FastCpu(), "the CPU has taken over"

    def run(
        self, network: Network, damaged: Tensor, level: float, averages: list[Tensor] | None = None
    ) -> Tensor:
        def work() -> Tensor:
            if not self.half:
                return Backend.run(self, network, damaged, level, averages)
            with torch.autocast(self.device.type, torch.float16):
                return Backend.run(self, network, damaged, level, averages)

        return on_gpu_thread(work)


def backend_for(network: Network, device: torch.device, allows_half: bool) -> Backend:
    """The quickest one. `allows_half` says that a fraction of one step in 255 would not show."""
    if device == CPU:
        return FastCpu(integers=allows_half)
    return Gpu(device, allows_half and network.supports_half and device.type == "cuda")

"""How long a network will take on this machine, from a trial on a small tile."""

import math
import time
from weakref import WeakKeyDictionary

import numpy as np

from grainless.backends.devices import CPU, choose_device
from grainless.backends.runner import Runner
from grainless.backends.threads import core_count, on_one_core
from grainless.core.tiles import Rect
from grainless.networks import Network

SLOW_SECONDS = 10
"""From this long on, the user is told before the work starts."""

_FIRST_SIDE = 32
_ENOUGH_SECONDS = 0.05  # for a trial to outweigh what starting a tile costs

_seconds_a_pixel: WeakKeyDictionary[Network, dict[str, float]] = WeakKeyDictionary()


def estimate_seconds(network: Network, pixels: int, scale: int = 1, device: str = "auto") -> float:
    """For photos of `pixels` in all, enlarged by `scale`. The first call runs the network."""
    runner, cores = Runner(network, choose_device(device), lambda _: None, True), core_count()
    rates = _seconds_a_pixel.setdefault(network, {})
    if device not in rates:
        rates[device] = on_one_core(lambda: _trial(runner, network)) / (cores if runner.device == CPU else 1)
    read, side = pixels * network.working_scale(scale) ** 2, runner.tile_side(cores)
    seams = math.ceil(math.sqrt(read) / side) - 1
    return rates[device] * (math.sqrt(read) + 2 * network.margin * max(0, seams)) ** 2


def _trial(runner: Runner, network: Network) -> float:
    """Seconds a pixel, on a tile that grows until it can be timed."""

    def seconds(side: int) -> float:
        damaged = np.random.default_rng(0).random((1, network.channels, side, side), np.float32)
        started = time.perf_counter()
        runner.residual(damaged, Rect(0, 0, side, side), 0.05, network.scale)
        return time.perf_counter() - started

    side = math.ceil(_FIRST_SIDE / network.alignment) * network.alignment
    seconds(side)  # which prepares the network
    while (taken := seconds(side)) < _ENOUGH_SECONDS and 2 * side <= network.tile:
        side *= 2
    return min(taken, seconds(side)) / side**2


def spoken(seconds: float) -> str:
    """Such as "about 3 minutes"."""
    if seconds < 55:
        return f"about {max(5, 5 * round(seconds / 5))} seconds"
    if seconds < 90:
        return "about a minute"
    if seconds < 90 * 60:
        return f"about {round(seconds / 60)} minutes"
    return f"about {round(seconds / 1800) / 2:g} hours"

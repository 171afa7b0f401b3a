"""Choosing the quickest layers that still give a network's own answer on this processor."""

import timeit
from collections.abc import Callable
from functools import cache, partial

import torch
from torch import Tensor

from grainless.backends.fast import integers
from grainless.backends.fast.compiler import Processor
from grainless.backends.fast.layers import Compiled, FastConv
from grainless.backends.fast.rewriting import rewrite
from grainless.backends.fast.tracing import noting_calls
from grainless.networks import Network
from grainless.networks.probe import probe_picture

_WIDE = 8  # floats in a vector
_PROBE_SIDE = 32
_PROBE_LEVEL = 0.2
_MOST_ERROR = 0.25 / 255  # on the probe. The worst pixel of a large photo errs a few times as much.


@cache
def for_this_processor() -> Compiled | None:
    """None where torch is quicker. That takes narrow vectors, such as beside Apple's matrix unit."""
    compiled = Compiled(Processor.host())
    if compiled.lanes >= _WIDE:
        return compiled
    kernel = torch.ones(64, 64, 3, 3, dtype=torch.float32)
    features = kernel.new_ones(1, 48, 48, 64).permute(0, 3, 1, 2)
    runs = partial(FastConv(compiled, kernel), [features]), partial(torch.conv2d, features, kernel, padding=1)
    ours, theirs = (min(timeit.repeat(run, number=1)) for run in runs)
    return compiled if ours < theirs * torch.get_num_threads() else None


@torch.inference_mode()
def accelerated(new_copy: Callable[[], Network], compiled: Compiled, allows_integers: bool) -> Network | None:
    """A copy of a network with the fast layers in it, or None if they would change its answer."""
    tries_integers = allows_integers and integers.is_supported(compiled.processor)
    for in_integers in (True, False) if tries_integers else (False,):
        network = new_copy()
        with noting_calls(network) as calls:
            expected = _answer(network)
        rewrite(network, calls, compiled, in_integers)
        if (_answer(network) - expected).abs().max() <= _MOST_ERROR:
            return network
    return None


def _answer(network: Network) -> Tensor:
    side = -(-_PROBE_SIDE // network.size_multiple) * network.size_multiple
    answer: Tensor = network(
        probe_picture(network.channels, side, side), torch.tensor([_PROBE_LEVEL], dtype=torch.float32)
    )
    return answer

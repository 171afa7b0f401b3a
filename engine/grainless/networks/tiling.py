"""Measuring how a network of unknown design may be cut into tiles."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from grainless.networks.averages import averaging
from grainless.networks.base import Network
from grainless.networks.probe import probe_picture

_STRIP = 32  # the height of the pictures tried
_SHORT, _LONG = 64, 128  # and half of their widths
_STEP, _UNSEEN = 1 / 255, 0.1 / 255
_SAFETY = 1.25  # photos can carry an error farther than the probe does
_RESAMPLING = 4  # how far the bicubic reads, when it enlarges the input or shrinks the answer

_TILE_BYTES = 768 << 20
_LIVE_TENSORS = 3  # of the largest size, at a time
_SIDES = 128, 640  # of what a tile reads, at least and at most
_LEAST_ALIGNMENT = 4  # for a network that pads before it shrinks, which hides the shrinking
_MOST_ALIGNMENT = 128


class _Watcher(TorchFunctionMode):
    """Notes the largest tensor that a run makes, and the widths that its convolutions see."""

    def __init__(self) -> None:
        self.largest = 0
        self.widths: set[int] = set()

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        if isinstance(result, Tensor):
            self.largest = max(self.largest, result.numel())
        if func is torch.conv2d:
            self.widths.add(args[0].shape[-1])
        return result


@torch.inference_mode()
def measure_tiling(network: Network) -> dict[str, int]:
    """Its `margin`, `alignment` and `tile`, such that tiles show no seams and their memory is bounded."""
    height, width = (_rounded_up(length, network.size_multiple) for length in (_STRIP, 2 * _SHORT))
    with _Watcher() as watcher:
        _answer(network, probe_picture(network.channels, height, width), None)
    alignment = _alignment(network, width, watcher.widths)
    side = math.isqrt(_TILE_BYTES * height * width // (4 * _LIVE_TENSORS * watcher.largest))
    side = min(max(side, _SIDES[0]), _SIDES[1])
    errors = _errors(network, height, _rounded_up(_SHORT, alignment))
    if _reach(errors, _UNSEEN) > _SHORT // 2:
        errors = _errors(network, height, _rounded_up(_LONG, alignment))
    # Past an eighth of the side, a margin costs so much that it need only hide errors of a whole step.
    ample = math.ceil(_SAFETY * _reach(errors, _UNSEEN)) + _RESAMPLING
    margin = _rounded_up(min(ample, max(side // 8, _reach(errors, _STEP)), side // 4), alignment)
    return {"margin": margin, "alignment": alignment, "tile": max(side - 2 * margin, 2 * alignment)}


def _rounded_up(length: int, multiple: int) -> int:
    return -(-length // multiple) * multiple


def _answer(network: Network, picture: Tensor, averages: list[Tensor] | None) -> Tensor:
    with averaging(averages):
        answer: Tensor = network(picture, torch.tensor([0.1], dtype=torch.float32))
    return answer


def _alignment(network: Network, width: int, widths: set[int]) -> int:
    """The period of its coarsest grid: the most that it shrinks by, times its attention's window."""
    shrink = max((width // seen for seen in widths if seen > 1 and not width % seen), default=1)
    windows: list[int] = []
    for module in network.modules():
        for name in ("window_size", "split_size"):
            sides = getattr(module, name, None)
            windows += [sides] if isinstance(sides, int) else sides or []
    period = math.lcm(network.size_multiple, shrink * math.lcm(*(side for side in windows if side > 0)))
    if period > _MOST_ALIGNMENT:
        period = math.lcm(network.size_multiple, shrink)
    return math.lcm(period, _LEAST_ALIGNMENT)


def _errors(network: Network, height: int, half: int) -> Tensor:
    """How much a cut through the middle of a strip changes the answer, by distance from the cut."""
    strip = probe_picture(network.channels, height, 2 * half)
    averages: list[Tensor] = []
    whole = _answer(network, strip, averages)
    halves = torch.cat([_answer(network, part, averages) for part in strip.chunk(2, 3)], 3)
    left, right = (whole - halves).abs().amax((0, 1, 2)).view(2, half, -1).amax(2)
    return torch.maximum(left.flip(0), right)


def _reach(errors: Tensor, least: float) -> int:
    return int((errors > least).nonzero().max()) + 1 if (errors > least).any() else 0

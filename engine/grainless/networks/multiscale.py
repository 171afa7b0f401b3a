"""The small multi-scale residual network behind the default models."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from grainless.networks.base import Network

_LEVEL_OFFSET = 0.02  # keeps edges from growing without bound as the level nears zero


class Block(nn.Module):
    """Conv, ReLU, conv, added to its input."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=1)
        self.second = nn.Conv2d(width, width, 3, padding=1)
        self.second.weight.data *= 0.1

    def forward(self, features: Tensor) -> Tensor:
        change: Tensor = self.second(self.first(features).relu_())
        return change.add_(features)


class MultiScale(Network):
    """A U-shaped residual learner that works at half, a quarter and an eighth of the size.

    It reads detail in units of the noise level and answers in the same units. So one set of
    thresholds serves every level, and a level of zero removes exactly nothing.
    """

    channels = 3

    def __init__(self, widths: Sequence[int] = (48, 64, 128), blocks: Sequence[int] = (1, 2, 3)) -> None:
        super().__init__()
        self.shape = {"family": "multiscale", "widths": list(widths), "blocks": list(blocks)}
        self.alignment = 2 ** len(widths)
        self.margin = 8 * self.alignment
        stages = list(zip(widths, blocks, strict=True))
        self.head = nn.Conv2d(16, widths[0], 3)
        self.encoders = nn.ModuleList(_stage(*stage) for stage in stages[:-1])
        self.downs = nn.ModuleList(nn.Conv2d(a, b, 2, stride=2) for a, b in pairwise(widths))
        self.bottom = _stage(*stages[-1])
        self.ups = nn.ModuleList(nn.ConvTranspose2d(b, a, 2, stride=2) for a, b in pairwise(widths))
        self.decoders = nn.ModuleList(_stage(*stage) for stage in stages[:-1])
        self.tail = nn.Conv2d(widths[0], 12, 3, padding=1)
        self.tail.weight.data *= 0.1

    def forward(self, damaged: Tensor, level: Tensor) -> Tensor:
        level, device = level.view(-1, 1, 1, 1), damaged.device.type
        with torch.autocast(device, enabled=False):  # 16 bits would round faint noise away
            features = self._read(damaged, level)
        if torch.is_autocast_enabled(device):
            features = features.to(torch.get_autocast_dtype(device))
        skips = []
        for encoder, down in zip(self.encoders, self.downs, strict=True):
            skips.append(encoder(features))
            features = down(skips[-1])
        features = self.bottom(features)
        for up, decoder in zip(self.ups[::-1], self.decoders[::-1], strict=True):
            features = decoder(up(features).add_(skips.pop()))
        return functional.pixel_shuffle(self.tail(features), 2).float() * level

    def _read(self, damaged: Tensor, level: Tensor) -> Tensor:
        """The first features, from 12 planes of detail, 3 of colour and 1 for the level."""
        centred = damaged - 0.5
        detail = functional.pixel_unshuffle(centred / (level + _LEVEL_OFFSET), 2)
        colour = 2 * functional.avg_pool2d(centred, 2)
        amount = (torch.log(level + 0.002) / 2 + 1.6).expand_as(colour[:, :1])
        planes = functional.pad(torch.cat([detail, colour, amount], 1), (1, 1, 1, 1), "replicate")
        # The detail's kernels sum to zero, or brightness over a small level would swamp it.
        by_colour = self.head.weight[:, :12].unflatten(1, (3, 4))
        by_colour = by_colour - by_colour.mean((2, 3, 4), keepdim=True)
        kernel = torch.cat([by_colour.flatten(1, 2), self.head.weight[:, 12:]], 1)
        planes = planes.contiguous(memory_format=torch.channels_last)
        return functional.conv2d(planes, kernel, self.head.bias)


def _stage(width: int, blocks: int) -> nn.Sequential:
    return nn.Sequential(*(Block(width) for _ in range(blocks)))

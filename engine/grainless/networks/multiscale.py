"""The small multi-scale residual network behind the default models."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from grainless.networks.base import Network
from grainless.networks.layers import Conv, Double, Halve, Shuffle

_LEVEL_OFFSET = 0.02  # keeps edges from growing without bound as the level nears zero


class Block(nn.Module):
    """Conv, ReLU, conv, added to its input."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = Conv(width, width, relu=True)
        self.second = Conv(width, width)
        self.second.weight.data *= 0.1

    def forward(self, features: Tensor) -> Tensor:
        changed: Tensor = self.second(self.first(features), plus=features)
        return changed


class Head(Conv):
    """Reads 12 planes of detail, 3 of colour and 1 for the level, and then any `extra` ones."""

    def __init__(self, width: int, extra: int = 0) -> None:
        super().__init__(16 + extra, width, edges="replicate")

    def kernel(self) -> Tensor:
        # The detail's kernels sum to zero, or brightness over a small level would swamp it.
        by_colour = self.weight[:, :12].unflatten(1, (3, 4))
        by_colour = by_colour - by_colour.mean((2, 3, 4), keepdim=True)
        return torch.cat([by_colour.flatten(1, 2), self.weight[:, 12:]], 1)


class MultiScale(Network):
    """A U-shaped residual learner that works at half, a quarter and an eighth of the size.

    It reads detail in units of the noise level and answers in the same units. So one set of
    thresholds serves every level, and a level of zero removes exactly nothing.
    """

    channels = 3
    tile = 768

    def __init__(self, widths: Sequence[int] = (48, 64, 128), blocks: Sequence[int] = (1, 2, 3)) -> None:
        super().__init__()
        self.shape = {"family": "multiscale", "widths": list(widths), "blocks": list(blocks)}
        self.alignment = 2 ** len(widths)
        self.margin = 8 * self.alignment
        stages = list(zip(widths, blocks, strict=True))
        self.head = Head(widths[0])
        self.encoders = nn.ModuleList(_stage(*stage) for stage in stages[:-1])
        self.downs = nn.ModuleList(Halve(a, b) for a, b in pairwise(widths))
        self.bottom = _stage(*stages[-1])
        self.ups = nn.ModuleList(Double(b, a) for a, b in pairwise(widths))
        self.decoders = nn.ModuleList(_stage(*stage) for stage in stages[:-1])
        self.tail = Conv(widths[0], 12)
        self.tail.weight.data *= 0.1
        self.unshuffle, self.shuffle = nn.PixelUnshuffle(2), Shuffle(2)

    def forward(self, damaged: Tensor, level: Tensor) -> Tensor:
        level, device = level.view(-1, 1, 1, 1), damaged.device.type
        with torch.autocast(device, enabled=False):  # 16 bits would round faint noise away
            features = self.head(self._read(damaged, level))
        if torch.is_autocast_enabled(device):
            features = features.to(torch.get_autocast_dtype(device))
        skips = []
        for encoder, down in zip(self.encoders, self.downs, strict=True):
            skips.append(encoder(features))
            features = down(skips[-1])
        features = self.bottom(features)
        for up, decoder in zip(self.ups[::-1], self.decoders[::-1], strict=True):
            features = decoder(up(features, plus=skips.pop()))
        residual: Tensor = self.shuffle(self.tail(features)) * level
        return residual

    def working_scale(self, scale: int) -> int:
        # At ×3 the original pixels fall differently in each 2×2 cell, and it never learns where they are.
        return 4 if scale == 3 else scale

    def _read(self, damaged: Tensor, level: Tensor) -> Tensor:
        """The head's planes are all linear in the 12 values of a 2×2 cell, so one product makes them."""
        cells = self.unshuffle(damaged.contiguous(memory_format=torch.channels_last))
        level, each = level[..., 0], cells.new_ones(level.shape[0], 12).diag_embed()
        colour = each.unflatten(2, (3, 4)).sum(3) / 2
        mix = torch.cat([each / (level + _LEVEL_OFFSET), colour, 0 * colour[..., :1]], 2)
        from_mid_grey = -mix[..., :15].sum(1, keepdim=True) / 2
        offsets = torch.cat([from_mid_grey, torch.log(level + 0.002) / 2 + 1.6], 2)
        planes = torch.baddbmm(offsets, cells.flatten(2).mT, mix.expand(cells.shape[0], 12, 16))
        return torch.unflatten(planes.mT, 2, cells.shape[2:])


def _stage(width: int, blocks: int) -> nn.Sequential:
    return nn.Sequential(*(Block(width) for _ in range(blocks)))

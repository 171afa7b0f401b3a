"""A tiny network that measures a picture's noise level."""

from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

CROP = 64
"""The side of the crops that the estimator reads."""
CROPS = 8
"""How many crops of one picture make one reading."""
FLOOR = 0.3 / 255
"""Levels are compared as log(level + FLOOR), so differences far below one grey step count little."""

_CELL = 16


class NoiseEstimator(nn.Module):
    """Reads the RMS damage of a picture from a few crops.

    Learned filters give each cell of a crop its energies at three scales. Attention over the
    cells then lets the flat ones speak for the picture, so that texture is not taken for noise.
    """

    def __init__(self, shrinks: Sequence[int] = (1, 2, 4), filters: int = 32, width: int = 96) -> None:
        super().__init__()
        self.shape = {"shrinks": list(shrinks), "filters": filters, "width": width}
        """The arguments that make it again. A new one's default must leave stored models unchanged."""
        self._shrinks = tuple(shrinks)
        self.filters = nn.ParameterList(torch.randn(filters, 3, 4, 4) / 7 for _ in shrinks)
        self.describe = nn.Sequential(
            nn.Linear(2 * filters * len(shrinks) + 3, width),
            nn.SiLU(),
            nn.Linear(width, width),
            nn.SiLU(),
            nn.Linear(width, 2 * width),
        )
        self.decide = nn.Sequential(nn.Linear(width, width), nn.SiLU(), nn.Linear(width, 1))

    def forward(self, crops: Tensor) -> Tensor:
        """From N×crops×C×H×W pixels, grey or colour, N values of log(level + FLOOR)."""
        pixels = crops.flatten(0, 1).expand(-1, 3, -1, -1) - 0.5
        pixels = pixels.contiguous(memory_format=torch.channels_last)
        cells = (max(1, pixels.shape[2] // _CELL), max(1, pixels.shape[3] // _CELL))
        facts = [_cell_means(pixels, cells) * 3]
        for shrink, kernel in zip(self._shrinks, self.filters, strict=True):
            answer = functional.conv2d(
                functional.avg_pool2d(pixels, shrink) if shrink > 1 else pixels,
                kernel - kernel.mean((2, 3), keepdim=True),
                stride=2 if shrink < 4 else 1,
            )
            size = torch.log(_cell_means(answer.abs_(), cells) + 2e-4)
            energy = torch.log(_cell_means(answer.square_(), cells) + 6e-8) / 2
            # Noise is close to Gaussian and texture is not, which the second term tells apart.
            facts += [(size + 4) / 1.5, (energy - size - 0.3) * 4]
        by_cell = torch.cat(facts, 1).permute(0, 2, 3, 1)
        value, attention = self.describe(by_cell.reshape(len(crops), -1, by_cell.shape[3])).chunk(2, 2)
        reading: Tensor = self.decide((value * attention.softmax(1)).sum(1))
        return reading[:, 0] - 3.5

    def levels(self, crops: Tensor) -> Tensor:
        """The readings as levels on the 0–1 scale."""
        return (self.forward(crops).exp() - FLOOR).clamp(0, 1)


def _cell_means(planes: Tensor, cells: tuple[int, int]) -> Tensor:
    """Adaptive average pooling, as two products. MPS has none for sizes that do not divide."""
    down, across = (
        _means(*sizes, planes.device, planes.dtype) for sizes in zip(cells, planes.shape[2:], strict=True)
    )
    by_row = down @ planes.permute(0, 2, 3, 1).flatten(2)
    by_cell: Tensor = across @ by_row.unflatten(2, (planes.shape[3], -1))
    return by_cell.permute(0, 3, 1, 2)


@cache
@torch.inference_mode(False)  # or training could not use one that restoring had made
def _means(count: int, length: int, device: torch.device, dtype: torch.dtype) -> Tensor:
    """The matrix that averages `length` values into `count`."""
    cells, places = (torch.arange(size, device=device) for size in (count, length))
    starts = cells[:, None] * length
    overlaps = ((places + 1) * count > starts) & (places * count < starts + length)
    return (overlaps / overlaps.sum(1, keepdim=True)).to(dtype)

"""What a network takes and gives. The trainer, the backends and the pipeline assume nothing else."""

import copy
from typing import Any, Self

from torch import Tensor, nn


class Network(nn.Module):
    """By default a residual learner: the restored picture is `damaged - network(damaged, level)`.

    Pictures are N×C×H×W on the 0–1 scale. `level` holds N noise levels on the same scale. Lengths are
    in the pixels that the network reads.
    """

    channels: int
    """1 for grey, 3 for colour."""
    margin: int
    """Pixels that a tile reads beyond what it keeps. A multiple of `alignment`."""
    tile: int
    """The side of a tile on the CPU. Larger ones waste less on margins, but need more memory."""
    alignment: int = 1
    """Tile corners are multiples of this."""
    gives_picture: bool = False
    """Whether the answer is the restored picture. Such a network knows only values from 0 to 1."""
    scale: int = 1
    """How many times wider the answer is. Over 1 only where it is the picture."""
    supports_half: bool = True
    """Whether a GPU may run it in 16 bits."""
    takes_averages: bool = False
    """Whether it steers by averages over the whole picture, which `networks.averages` gives each tile."""
    shape: dict[str, Any]
    """The arguments of `build_network` that make this network again."""

    @property
    def size_multiple(self) -> int:
        """Heights and widths are padded to a multiple of this."""
        return self.alignment

    def forward(self, damaged: Tensor, level: Tensor) -> Tensor:
        raise NotImplementedError

    def working_scale(self, scale: int) -> int:
        """The bicubic enlargement that this network should see, for a result enlarged by `scale`."""
        return scale if self.scale == 1 else 1

    def for_inference(self) -> Self:
        """A copy in the form that runs fastest, whose layers may be changed. It shares the weights."""
        shared = {id(weight): nn.Parameter(weight.detach(), False) for weight in self.parameters()}
        return copy.deepcopy(self, shared).eval()

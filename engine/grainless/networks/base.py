"""What the trainer and the restorer may assume of a network."""

from typing import Any

from torch import Tensor, nn


class Network(nn.Module):
    """A residual learner: the restored picture is `damaged - network(damaged, level)`.

    Pictures are N×C×H×W on the 0–1 scale. `level` holds N noise levels on the same scale.
    """

    channels: int
    """1 for grey, 3 for colour."""
    margin: int
    """Pixels that a tile reads beyond what it keeps. A multiple of `alignment`."""
    tile: int
    """The side of a tile on the CPU. Larger ones waste less on margins, but need more memory."""
    alignment: int = 1
    """Heights, widths and tile corners are multiples of this."""
    shape: dict[str, Any]
    """The arguments of `build_network` that make this network again."""

    def forward(self, damaged: Tensor, level: Tensor) -> Tensor:
        raise NotImplementedError

    def working_scale(self, scale: int) -> int:
        """The enlargement that this network should see, for a result enlarged by `scale`."""
        return scale

    def for_inference(self) -> "Network":
        """The same function in the form that runs fastest. It may share weights with this one."""
        return self

"""The network of Zhang, Zuo, Chen, Meng and Zhang, IEEE TIP 2017 (arXiv 1608.03981)."""

from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from grainless.networks.base import Network
from grainless.networks.layers import Conv

BATCH_NORM_EPS = 1e-4  # KAIR's value, which its state dicts do not record


class DnCNN(Network):
    """Conv+ReLU, then `depth - 2` times Conv+BatchNorm+ReLU, then Conv; all 3×3 and zero-padded.

    The layers are the paper's. The starting weights are not: most first kernels see only edges,
    middle ones start near the identity, most ReLUs are on and the answer is small, which trains far
    sooner on a CPU. With `takes_level` it has FDnCNN's extra input plane, and without `residual` its
    layers predict the picture itself.
    """

    tile = 576

    def __init__(
        self,
        channels: int = 1,
        depth: int = 17,
        width: int = 64,
        batch_norm: bool = True,
        takes_level: bool = False,
        residual: bool = True,
    ) -> None:
        super().__init__()
        self.channels, self.margin = channels, depth
        self.takes_level, self.residual = takes_level, residual
        self.shape = {
            "family": "dncnn",
            "channels": channels,
            "depth": depth,
            "width": width,
            "batch_norm": batch_norm,
            "takes_level": takes_level,
            "residual": residual,
        }
        first = Conv(channels + takes_level, width, relu=True)
        edges = first.weight.data[: width * 7 // 8, :channels]
        edges.sub_(edges.mean((2, 3), keepdim=True)).mul_(2)
        first.bias.data[: len(edges)] = 0.05  # type: ignore[union-attr]
        self.layers = nn.Sequential(first)
        for left in reversed(range(depth - 2)):
            middle = Conv(width, width, relu=not batch_norm, bias=not batch_norm)
            middle.weight.data.mul_(0.2)[:, :, 1, 1] += torch.eye(width)
            self.layers.append(middle)
            if batch_norm:
                norm = nn.BatchNorm2d(width, eps=BATCH_NORM_EPS)
                norm.weight.data.fill_(1 if left else 0.1)
                norm.bias.data.copy_(0.7 * norm.weight)
                self.layers.extend([norm, nn.ReLU(inplace=True)])
        last = Conv(width, channels)
        last.weight.data *= 0.3 if batch_norm else 0.1
        last.bias.data.zero_()  # type: ignore[union-attr]
        self.layers.append(last)

    def forward(self, damaged: Tensor, level: Tensor) -> Tensor:
        planes = damaged
        if self.takes_level:
            planes = torch.cat([damaged, level.view(-1, 1, 1, 1).expand_as(damaged[:, :1])], 1)
        output: Tensor = self.layers(planes.contiguous(memory_format=torch.channels_last)).float()
        return output if self.residual else damaged - output

    def for_inference(self) -> Self:
        """A copy with each batch norm folded into the convolution before it."""
        folded = super().for_inference()
        layers: list[Conv] = []
        for layer in folded.layers:
            if isinstance(layer, Conv):
                layers.append(layer)
            elif isinstance(layer, nn.BatchNorm2d):
                layers[-1] = fuse_conv_bn_eval(layers[-1], layer)
            else:
                layers[-1].relu = True
        folded.layers = nn.Sequential(*layers)
        folded.shape["batch_norm"] = False
        return folded

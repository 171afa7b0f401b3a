"""The network of Zhang, Zuo, Chen, Meng and Zhang, IEEE TIP 2017 (arXiv 1608.03981)."""

import copy

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from grainless.networks.base import Network

BATCH_NORM_EPS = 1e-4  # KAIR's value, which its state dicts do not record


class DnCNN(Network):
    """Conv+ReLU, then `depth - 2` times Conv+BatchNorm+ReLU, then Conv; all 3×3 and zero-padded.

    The layers are the paper's. The starting weights are not: middle kernels start near the
    identity and the last one small, which trains far sooner on a CPU. With `takes_level` it has
    FDnCNN's extra input plane, and without `residual` its layers predict the picture itself.
    """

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
        self.layers = nn.Sequential(
            nn.Conv2d(channels + takes_level, width, 3, padding=1), nn.ReLU(inplace=True)
        )
        for _ in range(depth - 2):
            middle = nn.Conv2d(width, width, 3, padding=1, bias=not batch_norm)
            middle.weight.data.mul_(0.3)[:, :, 1, 1] += torch.eye(width)
            self.layers.append(middle)
            if batch_norm:
                self.layers.append(nn.BatchNorm2d(width, eps=BATCH_NORM_EPS))
            self.layers.append(nn.ReLU(inplace=True))
        last = nn.Conv2d(width, channels, 3, padding=1)
        last.weight.data *= 0.1
        self.layers.append(last)

    def forward(self, damaged: Tensor, level: Tensor) -> Tensor:
        planes = damaged
        if self.takes_level:
            planes = torch.cat([damaged, level.view(-1, 1, 1, 1).expand_as(damaged[:, :1])], 1)
        output: Tensor = self.layers(planes.contiguous(memory_format=torch.channels_last)).float()
        return output if self.residual else damaged - output

    def for_inference(self) -> "DnCNN":
        """A copy with each batch norm folded into the convolution before it."""
        folded = copy.deepcopy(self).eval()
        layers: list[nn.Module] = []
        for layer in folded.layers:
            if isinstance(layer, nn.BatchNorm2d):
                assert isinstance(layers[-1], nn.Conv2d)
                layers[-1] = fuse_conv_bn_eval(layers[-1], layer)
            else:
                layers.append(layer)
        folded.layers = nn.Sequential(*layers)
        folded.shape["batch_norm"] = False
        return folded

"""Running an upscaler's last layers band by band.

ESRGAN enlarges its features before its last few convolutions. Those then take most of its memory, though
they see only a pixel or two around. In bands they leave room for larger tiles, with less lost to margins.
"""

import math

import torch
from torch import Tensor, nn

_BANDS = 8


class InBands(nn.Module):
    def __init__(self, layers: nn.Sequential) -> None:
        super().__init__()
        self.layers, self._scale, reach = layers, 1, 0.0
        for layer in layers:
            if isinstance(layer, nn.Upsample):
                self._scale *= _factor(layer)
            elif isinstance(layer, nn.Conv2d):
                reach += 1 / self._scale
        self._reach = math.ceil(reach)

    def forward(self, features: Tensor) -> Tensor:
        height, bands = features.shape[2], []
        rows = math.ceil(height / _BANDS)
        for top in range(0, height, rows):
            above = min(top, self._reach)
            band = self.layers(features[:, :, top - above : top + rows + self._reach])
            bands.append(band[:, :, above * self._scale : (above + rows) * self._scale])
        return torch.cat(bands, 2)


def _factor(layer: nn.Upsample) -> int:
    """0 unless it repeats each pixel a whole number of times."""
    is_plain = layer.mode == "nearest" and layer.scale_factor in (2, 3, 4)
    return int(layer.scale_factor) if is_plain and isinstance(layer.scale_factor, float) else 0


def _is_local(layer: nn.Module) -> bool:
    if isinstance(layer, nn.Conv2d):
        return (layer.kernel_size, layer.padding, layer.stride) == ((3, 3), (1, 1), (1, 1))
    return _factor(layer) > 0 if isinstance(layer, nn.Upsample) else isinstance(layer, nn.LeakyReLU | nn.ReLU)


def put_in_bands(module: nn.Module) -> None:
    """Wherever a sequence ends with an enlargement and then only local layers."""
    for sequence in [part for part in module.modules() if type(part) is nn.Sequential]:
        layers = list(sequence)
        first = next((index for index, layer in enumerate(layers) if isinstance(layer, nn.Upsample)), 0)
        if first and all(map(_is_local, layers[first:])):
            del sequence[first:]
            sequence.append(InBands(nn.Sequential(*layers[first:])))

"""Smoothing beyond the noise, for a level that is set well over the real one.

A network sees that such a level is wrong, and does little more than at the real one.
"""

import torch
from torch import Tensor
from torch.nn import functional

from grainless.core.planes import Planes

_RADIUS = 2
REACH = 3 * _RADIUS
"""How far away a pixel can be and still count."""
_CONTRAST = 0.3  # of the excess level. Detail fainter than this is flattened.
_REMOVED_SHARE = 0.75  # of the real level, which a network removes even from texture


def faint_detail(damaged: Planes, residual: Planes, level: float, found: float) -> Planes:
    """What a guided filter (He et al. 2010) takes out of the restored picture.

    Nothing is taken where the residual shows that the noise is as strong as `level`, whatever was `found`.
    """
    removed = torch.from_numpy(residual)[None].contiguous(memory_format=torch.channels_last)
    restored = torch.from_numpy(damaged) - removed
    real = _mean(_mean(removed.square().mean(1, keepdim=True))).sqrt() / _REMOVED_SHARE
    limit = (_CONTRAST * (level - real.clamp(min=found)).relu()).square()
    mean = _mean(restored)
    variance = (_mean(restored.square().mean(1, keepdim=True)) - mean.square().mean(1, keepdim=True)).relu()
    flattened = limit / (limit + variance + 1e-12)
    return (_mean(flattened) * restored - _mean(flattened * mean))[0].numpy()


def _mean(values: Tensor) -> Tensor:
    for sides, padding in (((2 * _RADIUS + 1, 1), (_RADIUS, 0)), ((1, 2 * _RADIUS + 1), (0, _RADIUS))):
        values = functional.avg_pool2d(values, sides, 1, padding, count_include_pad=False)
    return values

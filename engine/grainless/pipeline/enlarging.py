"""The picture that a network starts from: enlarged if need be, and whole where it is transparent."""

import numpy as np
import torch
from torch.nn import functional

from grainless.core.picture import Picture
from grainless.core.planes import Pixels
from grainless.core.resampling import resize
from grainless.core.tiles import Rect

_BLEED_RADII = (1, 3, 8)
_BICUBIC_REACH = 2


def source_of(picture: Picture, area: Rect, enlargement: int) -> Rect:
    """The part of `picture` that `area` of its enlargement is made from."""
    reach = sum(_BLEED_RADII) if picture.has_alpha else 0
    if enlargement > 1:
        reach += _BICUBIC_REACH
    return area.shrunk(enlargement).grown(reach) & picture.area


def enlarged(picture: Picture, pixels: Pixels, read: Rect, area: Rect, enlargement: int) -> Pixels:
    """`area` of the enlarged picture, on its own scale. `pixels` are `read`, and cover `source_of` it."""
    source = source_of(picture, area, enlargement)
    pixels = pixels[source.inside(read).slices]
    if picture.has_alpha:
        pixels = _bleed(pixels)
    source = source.enlarged(enlargement)
    if enlargement > 1:
        planes = pixels.astype(np.float32).transpose(2, 0, 1)
        pixels = resize(planes, source.height, source.width).transpose(1, 2, 0)
        if picture.has_alpha:
            # The bicubic overshoots at edges, and a float file's alpha may run past 1.
            most = max(picture.opaque, planes[-1].max())
            pixels[..., -1].clip(0, most, out=pixels[..., -1])
    return pixels[area.inside(source).slices]


def _bleed(pixels: Pixels) -> Pixels:
    """Spread visible colours under the transparent pixels, whose own would leave a fringe."""
    visible = pixels[..., -1] > 0
    if visible.all():
        return pixels
    result = pixels.astype(np.float32)
    colours = torch.from_numpy(result[..., :-1]).permute(2, 0, 1)
    known = torch.from_numpy(visible)[None]
    for radius in _BLEED_RADII:
        sums = torch.cat([colours * known, known])
        sums = functional.avg_pool2d(sums[None], (2 * radius + 1, 1), 1, (radius, 0))
        sums = functional.avg_pool2d(sums, (1, 2 * radius + 1), 1, (0, radius))[0]
        reached = sums[-1:] > 0
        colours.copy_(torch.where(reached & ~known, sums[:-1] / sums[-1:], colours))
        known = reached
    return result

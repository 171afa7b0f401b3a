"""From a picture's own pixels to the 8-bit sRGB that is put on screen. Any thread may call it."""

from functools import lru_cache

import numpy as np

from grainless.core.picture import Picture
from grainless.core.planes import Pixels
from grainless.files.photo import Page
from grainless.files.vips import at_full_range, in_srgb

MAX_EXPOSURE = 4


def for_display(page: Page, picture: Picture, pixels: Pixels, stops: float = 0) -> Pixels:
    """As RGB with any alpha, brightened by `stops`. `picture` is the page's own, or one restored from it."""
    icc = page.metadata.icc
    # Eight bits would band the shadows under a linear profile, or once they are lifted.
    needs_depth = (icc or stops) and picture.pixels.itemsize > 1
    pixels = in_srgb(
        at_full_range(picture, pixels, np.uint16 if needs_depth else np.uint8), icc, picture.is_cmyk
    )
    if pixels.shape[2] < 3:
        pixels = pixels[..., [0, 0, 0, 1][: pixels.shape[2] + 2]]
    shown = (pixels >> 8).astype(np.uint8) if pixels.dtype == np.uint16 else pixels
    if stops:
        lifted = _exposure_curve(stops, np.iinfo(pixels.dtype).max)[pixels[..., :3]]
        shown = np.concatenate([lifted, shown[..., 3:]], 2)
    return np.ascontiguousarray(shown)


@lru_cache(4)
def _exposure_curve(stops: float, white: int) -> Pixels:
    encoded = np.arange(white + 1) / white
    light = np.where(encoded > 0.04045, ((encoded + 0.055) / 1.055) ** 2.4, encoded / 12.92)
    light = np.minimum(light * 2**stops, 1)
    lifted = np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)
    curve: Pixels = np.rint(255 * lifted).astype(np.uint8)
    return curve

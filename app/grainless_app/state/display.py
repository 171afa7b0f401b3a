"""From a picture's own pixels to the 8-bit sRGB that is put on screen. Any thread may call it."""

from functools import lru_cache

import numpy as np

from grainless.core.picture import Picture
from grainless.core.planes import Pixels
from grainless.core.sensor import exposed
from grainless.files.photo import Page

MAX_EXPOSURE = 4


def for_display(page: Page, pixels: Pixels, stops: float = 0) -> Pixels:
    """Some pixels of `page`, as RGB with any alpha, brightened by `stops`."""
    from grainless.files.vips import at_full_range, in_srgb

    picture, icc = page.shown, page.metadata.icc
    # Eight bits would band the shadows under a linear profile, or once they are lifted.
    needs_depth = (icc or stops) and not picture.is_shallow
    if picture.sensor:
        pixels = picture.sensor.develop(pixels)
        picture = Picture(pixels, white=1)
    pixels = in_srgb(
        at_full_range(picture, pixels, np.uint16 if needs_depth else np.uint8), icc, picture.is_cmyk
    )
    if pixels.shape[2] < 3:
        pixels = pixels[..., [0, 0, 0, 1][: pixels.shape[2] + 2]]
    shown = (pixels >> 8).astype(np.uint8) if pixels.dtype == np.uint16 else pixels
    if stops:
        lifted = _exposure_table(stops, np.iinfo(pixels.dtype).max)[pixels[..., :3]]
        shown = np.concatenate([lifted, shown[..., 3:]], 2)
    return np.ascontiguousarray(shown)


@lru_cache(4)
def _exposure_table(stops: float, white: int) -> Pixels:
    table: Pixels = np.rint(255 * exposed(np.linspace(0, 1, white + 1, dtype=np.float32), stops))
    return table.astype(np.uint8)

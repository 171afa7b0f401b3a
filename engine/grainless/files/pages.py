"""From decoded pixels to a `Page`: upright, and on the scale that its data really has."""

from dataclasses import replace

import numpy as np

from grainless.core.picture import Picture
from grainless.core.planes import Pixels, white_of
from grainless.files.photo import Metadata, Page
from grainless.files.vips import upright


def make_page(
    pixels: Pixels,
    bits: int,
    metadata: Metadata,
    *,
    declared: tuple[float, float] | None = None,
    is_cmyk: bool = False,
    turned: bool = False,
) -> Page:
    """`declared` is black and white as the file states them. `turned` pixels are upright already."""
    orientation = metadata.exif.orientation if metadata.exif else 1
    if not turned:
        pixels = upright(pixels, orientation)
    if orientation in range(5, 9) and metadata.dpi:
        metadata = replace(metadata, dpi=metadata.dpi[::-1])
    has_alpha = pixels.shape[2] == 5 if is_cmyk else pixels.shape[2] in (2, 4)
    is_photograph = metadata.icc is not None or (metadata.exif is not None and metadata.exif.is_from_camera)
    black, white = _range(pixels[..., : pixels.shape[2] - has_alpha], declared, is_photograph)
    return Page(Picture(pixels, white, black, has_alpha, is_cmyk), bits, metadata, (black, white) == declared)


def _range(colours: Pixels, declared: tuple[float, float] | None, is_photograph: bool) -> tuple[float, float]:
    is_float, full = colours.dtype.kind == "f", white_of(colours.dtype)
    if declared is None and (colours.dtype == np.uint8 or (is_photograph and colours.dtype.kind != "i")):
        return 0, full
    if declared == (0, full):
        return 0, full
    low, high = float(colours.min()), float(colours.max())
    # Results are clipped to an integer range, so one that the data overflows cannot be trusted.
    if declared and declared[0] < declared[1] and (is_float or declared[0] <= low <= high <= declared[1]):
        return declared
    if not is_float:
        black = -float(2 ** int(-low - 1).bit_length()) if low < 0 else 0.0
        return black, min(full, max(255, 2 ** int(max(high, 0)).bit_length() - 1))
    if low >= -1 and 0.05 <= high <= 2:  # 0–1, with room for noise and highlights
        return 0, 1
    black = low if -low > high / 4 else 0
    return (black, high) if high > black else (low, low + 1)

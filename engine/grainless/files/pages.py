"""From decoded pixels to a `Page`: upright, and on the scale that its data really has."""

from dataclasses import replace

import numpy as np

from grainless.core.picture import Picture
from grainless.core.planes import Pixels, white_of
from grainless.files.photo import Metadata, Page
from grainless.files.profiles import hdr_code_points
from grainless.files.ranges import data_range, sample_of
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
    if metadata.icc and not metadata.code_points:
        metadata = replace(metadata, code_points=hdr_code_points(metadata.icc))
    has_alpha = pixels.shape[2] == 5 if is_cmyk else pixels.shape[2] in (2, 4)
    colours, full = pixels[..., : pixels.shape[2] - has_alpha], (0, white_of(pixels.dtype))
    names_camera = metadata.exif is not None and metadata.exif.is_from_camera
    if pixels.dtype.kind == "u":
        shows_full_range = declared == full or (declared is None and bool(metadata.icc or names_camera))
    else:
        shows_full_range = pixels.dtype.kind == "f" and declared is None and bool(metadata.icc)
    black, white = full if is_cmyk and pixels.dtype.kind == "u" else data_range(colours, declared)
    # A photo that is merely dark keeps its type's scale. Sensors' own data has 12 bits, or 14 at most.
    if shows_full_range and pixels.dtype.kind == "u" and white >= (2**12 if metadata.icc else 2**14):
        black, white = full
    picture = Picture(
        pixels, white, black, has_alpha, is_cmyk, is_halftone=bits <= 2 or _has_two_tones(colours)
    )
    return Page(picture, bits, metadata, (black, white) == declared, shows_full_range)


def _has_two_tones(colours: Pixels) -> bool:
    """As a 1-bit picture has, once it is stored with a palette or with more bits."""
    if len(np.unique(sample_of(colours)[::7, ::7, 0])) > 2:
        return False
    tones = [(plane, plane.min(), plane.max()) for plane in np.moveaxis(colours, 2, 0)]
    is_flat = all(low == high for _, low, high in tones)
    return not is_flat and all(((plane == low) | (plane == high)).all() for plane, low, high in tones)


def straight_alpha(pixels: Pixels) -> Pixels:
    """From colours that were multiplied by the alpha in the last channel."""
    opacity = pixels[..., -1:] / np.float32(white_of(pixels.dtype))
    colours = pixels[..., :-1] / np.where(opacity > 0, opacity, 1)
    if pixels.dtype.kind != "f":
        colours = np.rint(colours.clip(max=white_of(pixels.dtype)))
    return np.concatenate([colours.astype(pixels.dtype), pixels[..., -1:]], 2)

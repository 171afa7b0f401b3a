"""Pixels into and out of libvips."""

import re
from typing import Any

import numpy as np
import pyvips

from grainless.core.picture import Picture
from grainless.core.planes import Pixels, white_of

pyvips.cache_set_max(0)  # the cache would keep whole photos alive


def raise_if_out_of_memory(error: Exception) -> None:
    """The codecs report it as they do a broken file."""
    if re.search("(?i)out of memory|insufficient memory|memory allocation|bad_alloc", str(error)):
        raise MemoryError from error


def blob(image: pyvips.Image, name: str) -> Any:
    return image.get(name) if image.get_typeof(name) else None


def pixels_of(image: pyvips.Image) -> Pixels:
    pixels: Pixels = image.numpy().reshape(image.height, image.width, image.bands)
    return pixels


def image_of(pixels: Pixels, interpretation: str | None = None) -> pyvips.Image:
    """Grey or RGB, unless `interpretation` says otherwise. The image reads `pixels` in place."""
    names = ("grey16", "rgb16") if pixels.dtype == np.uint16 else ("b-w", "srgb")
    height, width, bands = pixels.shape
    format = pyvips.vimage.TYPESTR_TO_FORMAT[pixels.dtype.str]
    image = pyvips.Image.new_from_memory(np.ascontiguousarray(pixels).data, width, height, bands, format)
    return image.copy(interpretation=interpretation or names[bands >= 3])


def upright(pixels: Pixels, orientation: int) -> Pixels:
    if orientation not in range(2, 9):
        return pixels
    image = image_of(pixels)
    image.set_type(pyvips.GValue.gint_type, "orientation", orientation)
    return pixels_of(image.autorot())


def resized(pixels: Pixels, width: int, height: int, has_alpha: bool = False) -> Pixels:
    """By Lanczos's filter. Transparent pixels lend their colour to no others."""
    if pixels.shape[:2] == (height, width):
        return pixels
    image = image_of(pixels, "multiband")
    weighted = image.premultiply(max_alpha=white_of(pixels.dtype)) if has_alpha else image
    result = weighted.resize(width / image.width, vscale=height / image.height)
    if has_alpha:
        result = result.unpremultiply(max_alpha=white_of(pixels.dtype))
        result = result if pixels.dtype.kind == "f" else result.rint()
    return pixels_of(result.cast(image.format))


def picked(pixels: Pixels, width: int, height: int) -> Pixels:
    """Resized with no new values, as a mask must be."""
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new)
        for new, old in zip((height, width), pixels.shape[:2], strict=True)
    )
    chosen: Pixels = pixels[rows][:, columns]
    return chosen


def at_full_range(picture: Picture, pixels: Pixels, dtype: type[np.uint8 | np.uint16]) -> Pixels:
    """Some of `picture`'s pixels, with its black and white at the ends of `dtype`."""
    top = white_of(dtype)
    if pixels.dtype == dtype and (picture.black, picture.white) == (0, top):
        return pixels
    gains = [top / (picture.white - picture.black)] * picture.colours
    offsets = [0.5 - picture.black * gains[0]] * picture.colours
    if picture.has_alpha:
        gains, offsets = [*gains, top / picture.opaque], [*offsets, 0.5]
    return pixels_of(image_of(pixels).linear(gains, offsets).cast("uchar" if top == 255 else "ushort"))


def in_srgb(pixels: Pixels, icc: bytes | None, is_cmyk: bool) -> Pixels:
    """Full-range pixels, converted by their profile. CMYK with none is taken as plain inks."""
    if icc is None and not is_cmyk:
        return pixels
    if icc is None:
        paper = 1 - pixels[..., :4] / np.float32(white_of(pixels.dtype))
        colours = np.rint(paper[..., :3] * paper[..., 3:] * white_of(pixels.dtype)).astype(pixels.dtype)
        return np.concatenate([colours, pixels[..., 4:]], 2)
    image = image_of(pixels, "cmyk" if is_cmyk else None)
    image.set_type(pyvips.GValue.blob_type, "icc-profile-data", icc)
    return pixels_of(image.icc_transform("srgb", embedded=True, depth=8 * pixels.itemsize))

"""Fitting a page's pixels to a format, a size and a depth, and saying what the format cannot hold."""

from dataclasses import replace

import numpy as np

from grainless.core.errors import GrainlessError
from grainless.core.export import ExportOptions
from grainless.core.picture import Picture
from grainless.core.planes import white_of
from grainless.files.formats import FORMATS
from grainless.files.photo import Layout, NoData, Page
from grainless.files.vips import at_full_range, image_of, in_srgb, pixels_of, resized

_TYPES: dict[int, type[np.uint8 | np.uint16]] = {8: np.uint8, 16: np.uint16}


def fit_pixels(page: Page, format_name: str, export: ExportOptions, lost: list[str]) -> Page:
    format = FORMATS[format_name]
    if format_name == "dng":
        if export.longest_side or export.bits == 8:
            raise GrainlessError("A DNG keeps the sensor's size and has 16 bits. Choose another format.")
        return page
    if export.longest_side:
        page = _shrunk(page, export.longest_side)
    if max(page.picture.height, page.picture.width) > format.longest_side:
        raise GrainlessError(
            f"{format.label} holds at most {format.longest_side} pixels a side. Save as PNG or TIFF."
        )
    if export.bits:
        page = _at_depth(page, 16 if min(export.bits, format.bits) > 8 else 8)
    page = replace(page, picture=replace(page.picture, pixels=page.as_stored(page.picture.pixels)))
    if format_name == "tiff":
        return page

    layout, picture = page.layout, page.picture
    if layout.extra_samples is not None:
        lost.append("the extra channel, such as infrared")
    if layout.companions:
        lost.append("the mask or infrared page")
    page = replace(page, layout=Layout())
    if format_name == "png" and picture.pixels.dtype.name in ("uint8", "uint16") and not picture.is_cmyk:
        return page  # on its own scale
    if page.bits > format.bits and not export.bits:
        lost.append(f"the {page.bits}-bit depth")
    page = _in_srgb_if_needed(page, format_name, lost)
    bits = min(page.bits, format.bits)
    page = replace(_at_full_range(page, 16 if bits > 8 else 8), bits=bits)
    return page if format.alpha or not page.picture.has_alpha else _flattened(page, lost)


def deepened(page: Page, format_name: str, export: ExportOptions) -> Page:
    """With the bits that its result is to have, if they are more, so that restoring can fill them."""
    is_wanted = export.bits == 16 and FORMATS[format_name].bits > 8 and page.picture.pixels.dtype == np.uint8
    return _at_depth(page, 16) if is_wanted else page


def _at_depth(page: Page, bits: int) -> Page:
    """As unsigned integers of 8 or 16 bits. Any other type is stretched from its black to its white."""
    picture, layout = page.picture, page.layout
    if picture.pixels.dtype == _TYPES[bits]:
        return replace(page, bits=bits)
    if (extras := layout.extra_samples) is not None:
        whole = Picture(extras, white_of(extras.dtype))
        layout = replace(layout, extra_samples=at_full_range(whole, extras, _TYPES[bits]))
    if layout.no_data:
        layout = replace(layout, no_data=NoData(0, layout.no_data.area, layout.no_data.added_alpha))
    if layout.colour_map is not None:  # it has one entry for each of the old values
        layout = replace(layout, colour_map=None, photometric=None)
    return replace(_at_full_range(page, bits), bits=bits, layout=replace(layout, is_rescaled=True))


def _at_full_range(page: Page, bits: int) -> Page:
    pixels = at_full_range(page.shown, page.picture.pixels, _TYPES[bits])
    picture = replace(page.picture, pixels=np.ascontiguousarray(pixels), black=0, white=2**bits - 1)
    return replace(page, picture=picture, declares_range=False)


def _shrunk(page: Page, longest_side: int) -> Page:
    picture = page.picture
    factor = longest_side / max(picture.width, picture.height)
    if factor >= 1:
        return page
    width, height = (max(1, round(side * factor)) for side in (picture.width, picture.height))
    pixels = resized(picture.pixels, width, height, picture.has_alpha)
    # Shrinking turns dots into greys, which need their bits.
    return replace(page.with_picture(replace(picture, pixels=pixels)), bits=max(8, page.bits))


def _in_srgb_if_needed(page: Page, format_name: str, lost: list[str]) -> Page:
    format, picture, metadata = FORMATS[format_name], page.picture, page.metadata
    if picture.is_cmyk and not format.cmyk:
        lost.append("the CMYK inks (now sRGB)")
    elif format_name in ("webp", "avif") and picture.colours == 1 and metadata.icc:  # they store grey as RGB
        lost.append("the grey profile (now sRGB)")
    elif metadata.code_points and format.bits == 8 and metadata.icc_is_implied:
        lost.append("the HDR range (now sRGB)")
    else:
        return page
    pixels = _at_full_range(page, 16 if page.bits > 8 else 8).picture.pixels
    pixels = in_srgb(pixels, metadata.icc, picture.is_cmyk)
    converted = Picture(pixels, white_of(pixels.dtype), has_alpha=picture.has_alpha)
    return replace(page, picture=converted, metadata=replace(metadata, icc=None, code_points=None))


def _flattened(page: Page, lost: list[str]) -> Page:
    picture = page.picture
    if picture.pixels[..., -1].min() < 255:
        lost.append("the transparency (now white)")
    flat = image_of(picture.pixels).flatten(background=0 if picture.is_cmyk else 255, max_alpha=255)
    return replace(page, picture=replace(picture, pixels=pixels_of(flat), has_alpha=False))

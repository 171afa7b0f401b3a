"""Fitting a restored page to a format, and saying what the format cannot hold."""

from dataclasses import replace

import numpy as np

from grainless.core.errors import GrainlessError
from grainless.core.picture import Picture
from grainless.core.planes import white_of
from grainless.files import jpeg
from grainless.files.directories import Directory, header
from grainless.files.exif import Exif
from grainless.files.formats import FORMATS
from grainless.files.iptc import renewed_iptc
from grainless.files.photo import Page
from grainless.files.png import TEXT_CHUNKS
from grainless.files.vips import at_full_range, image_of, in_srgb, pixels_of
from grainless.files.xmp import parse_xmp, renewed_xmp


def fit_pixels(page: Page, format_name: str, lost: list[str]) -> Page:
    format, picture = FORMATS[format_name], page.picture
    pixels, metadata = page.as_stored(picture.pixels), page.metadata
    if max(picture.height, picture.width) > format.longest_side:
        raise GrainlessError(
            f"{format.label} holds at most {format.longest_side} pixels a side. Save as PNG or TIFF."
        )
    is_cmyk = picture.is_cmyk and format.cmyk
    as_it_is = pixels.dtype.name in ("uint8", "uint16") and is_cmyk == picture.is_cmyk
    if format_name == "tiff" or (format_name == "png" and as_it_is):  # on its own scale
        return replace(page, picture=replace(picture, pixels=pixels))

    if page.bits > format.bits:
        lost.append(f"the {page.bits}-bit depth")
    pixels = at_full_range(picture, pixels, np.uint16 if min(page.bits, format.bits) > 8 else np.uint8)
    # These two formats store grey as RGB, which a grey profile does not describe.
    grey_profile = format_name in ("webp", "avif") and picture.colours == 1 and metadata.icc
    if is_cmyk != picture.is_cmyk or grey_profile:
        lost.append("the grey profile (now sRGB)" if grey_profile else "the CMYK inks (now sRGB)")
        pixels, metadata = in_srgb(pixels, metadata.icc, picture.is_cmyk), replace(metadata, icc=None)
    has_alpha = picture.has_alpha and format.alpha
    if has_alpha != picture.has_alpha:
        if pixels[..., -1].min() < 255:
            lost.append("the transparency (now white)")
        pixels = pixels_of(image_of(pixels).flatten(background=0 if is_cmyk else 255, max_alpha=255))
    fitted = Picture(np.ascontiguousarray(pixels), white_of(pixels.dtype), 0, has_alpha, is_cmyk)
    return replace(page, picture=fitted, bits=min(page.bits, format.bits), metadata=metadata)


def fit_metadata(page: Page, format_name: str, keep_location: bool, digest: str, lost: list[str]) -> Page:
    metadata, size = page.metadata, (page.picture.width, page.picture.height)
    dpi = metadata.dpi and (metadata.dpi[0] * page.enlargement, metadata.dpi[1] * page.enlargement)

    exif = metadata.exif
    if exif is None and dpi and format_name in ("webp", "avif"):  # their only place for it
        exif = Exif(Directory("<"), bytes(header("<")))
    if exif:
        exif = exif.renewed(*size, dpi, page.enlargement)
        if not keep_location:
            lost.extend(["the camera maker's notes, which may name the place"] * exif.has_maker_note)
            exif = exif.without_location()
    if exif and format_name == "jpeg":
        exif = _short_enough(exif, lost)

    def packet(original: bytes | None) -> bytes | None:
        document = parse_xmp(original)
        return document and renewed_xmp(document, size, dpi, page.description, digest, keep_location)

    xmp = packet(metadata.xmp)
    if xmp is None or (format_name == "jpeg" and len(xmp) > jpeg.LONGEST_XMP):
        lost.append("the XMP, which is " + ("too long" if xmp else "damaged"))
        xmp = packet(None)

    iptc = metadata.iptc and renewed_iptc(metadata.iptc, keep_location)
    has_text = any(kind in TEXT_CHUNKS for kind, _ in metadata.png_chunks)
    lost.extend(["the IPTC fields"] * bool(iptc and not FORMATS[format_name].iptc))
    lost.extend(["the comment"] * bool(metadata.comment and format_name not in ("jpeg", "png")))
    lost.extend(["the PNG text"] * (has_text and format_name != "png"))
    return replace(page, metadata=replace(metadata, exif=exif, xmp=xmp, iptc=iptc, dpi=dpi))


def _short_enough(exif: Exif, lost: list[str]) -> Exif | None:
    for candidate in (exif, exif.compacted(), exif.compacted(keep_maker_note=False)):
        if len(candidate.to_bytes()) <= jpeg.LONGEST_EXIF:
            lost.extend(["the camera maker's notes"] * (exif.has_maker_note > candidate.has_maker_note))
            return candidate
    lost.append("the EXIF, which is too long")
    return None

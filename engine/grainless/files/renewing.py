"""Bringing a page's metadata up to date for its result, and saying what a format cannot hold."""

from dataclasses import replace

from grainless.files import geotiff, stacks
from grainless.files.directories import ASCII, Directory, header
from grainless.files.exif import Exif
from grainless.files.formats import FORMATS
from grainless.files.iptc import renewed_iptc
from grainless.files.jpeg import LONGEST_EXIF, LONGEST_XMP
from grainless.files.photo import Page, Photo
from grainless.files.photoshop import renewed_resources
from grainless.files.png import TEXT_CHUNKS, is_harmless_chunk
from grainless.files.xmp import Xmp


def renew_metadata(page: Page, photo: Photo, format_name: str, keep_location: bool, lost: list[str]) -> Page:
    """`page` is of `photo`, whose trailer is already as it will be written."""
    metadata = page.metadata
    dpi = metadata.dpi and (metadata.dpi[0] * page.scale[0], metadata.dpi[1] * page.scale[1])
    metadata = replace(
        metadata,
        dpi=dpi,
        exif=_exif(page, dpi, format_name, keep_location, lost),
        xmp=_xmp(page, photo, dpi, format_name, keep_location, lost),
        iptc=metadata.iptc and renewed_iptc(metadata.iptc, keep_location),
        resources=renewed_resources(metadata.resources, page.placement, keep_location, lost),
    )
    if not keep_location:
        chunks = tuple(chunk for chunk in metadata.png_chunks if is_harmless_chunk(*chunk))
        metadata = replace(metadata, comment=None, png_chunks=chunks)
    if metadata.iptc and not FORMATS[format_name].iptc:
        lost.append("the IPTC fields")
    if metadata.resources and not FORMATS[format_name].iptc:
        lost.append("Photoshop's resources, such as its paths and copyright flag")
    if metadata.comment and format_name not in ("jpeg", "png"):
        lost.append("the comment")
    if format_name != "png" and any(kind in TEXT_CHUNKS for kind, _ in metadata.png_chunks):
        lost.append("the PNG text")
    return replace(page, metadata=metadata)


def _exif(
    page: Page, dpi: tuple[float, float] | None, format_name: str, keep_location: bool, lost: list[str]
) -> Exif | None:
    exif = page.metadata.exif
    if exif is None and dpi and format_name in ("webp", "avif"):  # their only place for it
        exif = Exif(Directory("<"), bytes(header("<")))
    if exif is None:
        return None
    if format_name != "dng":  # which lies as its original did
        exif = exif.renewed(page.placement, dpi)
    if format_name == "tiff":
        _renew_scientific_tags(exif.main, page, keep_location, lost)
    else:
        _remove_scientific_tags(exif.main, keep_location, lost)
    if not keep_location:
        if exif.has_maker_note:
            lost.append("the camera maker's notes, which may name the place")
        sifted = (stacks.DESCRIPTION, *stacks.IMAGEJ_TAGS) if stacks.stack_kind(exif.main) else ()
        exif = exif.without_location(also_harmless=(*sifted, *geotiff.GDAL_TAGS))
    return _short_enough(exif, lost) if format_name == "jpeg" else exif


def _renew_scientific_tags(main: Directory, page: Page, keep_location: bool, lost: list[str]) -> None:
    stacks.renew_stack(main, page, keep_location, lost)
    geotiff.renew_gdal_items(main, keep_location, page.layout.is_rescaled)
    if page.placement.is_changed:
        geotiff.move_on_map(main, page.placement, lost)
    if no_data := page.layout.no_data:
        main.put_bytes(geotiff.NO_DATA, ASCII, f"{no_data.value:.17g}\0".encode())
    else:
        main.fields.pop(geotiff.NO_DATA, None)


def _remove_scientific_tags(main: Directory, keep_location: bool, lost: list[str]) -> None:
    if kind := stacks.stack_kind(main):
        del main.fields[stacks.DESCRIPTION]
        if kind != "shape":
            lost.append(f"the {kind} axes, labels and calibration")
    if keep_location and main.fields.keys() & geotiff.POSITION_TAGS:
        lost.append("its position on the map")
    for tag in (*stacks.IMAGEJ_TAGS, *geotiff.POSITION_TAGS, *geotiff.GDAL_TAGS):
        main.fields.pop(tag, None)


def _short_enough(exif: Exif, lost: list[str]) -> Exif | None:
    for candidate in (exif, exif.compacted(), exif.compacted(keep_maker_note=False)):
        if len(candidate.to_bytes()) <= LONGEST_EXIF:
            if exif.has_maker_note and not candidate.has_maker_note:
                lost.append("the camera maker's notes")
            return candidate
    lost.append("the EXIF, which is too long")
    return None


def _xmp(
    page: Page,
    photo: Photo,
    dpi: tuple[float, float] | None,
    format_name: str,
    keep_location: bool,
    lost: list[str],
) -> bytes:
    def packet(original: bytes | None) -> bytes:
        xmp = Xmp(original)
        if original:
            if format_name != "dng":
                xmp.renew(page.placement, dpi)
            xmp.point_to(photo.trailer.gain_map_bytes, bool(photo.trailer.appended))
            if not keep_location:
                xmp.remove_location()
        xmp.add_record(page.description, photo.digest)
        return xmp.to_bytes()

    try:
        renewed = packet(page.metadata.xmp)
    except (ValueError, RecursionError):
        lost.append("the XMP, which is damaged")
        return packet(None)
    if format_name == "jpeg" and len(renewed) > LONGEST_XMP:
        lost.append("the XMP, which is too long")
        return packet(None)
    return renewed

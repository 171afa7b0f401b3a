"""Writing TIFF files. tifffile stores the pixels. It cannot write EXIF, so the tags are added after it."""

import io
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from grainless.core.errors import GrainlessError
from grainless.core.planes import Pixels, white_of
from grainless.files import tiff_tags as tags
from grainless.files.directories import BYTE, DOUBLE, LONG, SHORT, UNDEFINED, Directory, Reader, append_chain
from grainless.files.exif import RESOLUTION_UNIT, X_RESOLUTION, put_resolution
from grainless.files.no_data import mark_no_data
from grainless.files.photo import Page
from grainless.files.photoshop import resource_bytes
from grainless.files.stacks import stack_kind
from grainless.files.vips import picked, resized

_STRIP_BYTES = 1 << 19
_LARGEST_FILE = 2**32 - 2**24
_FILLER = 65535  # a private tag, which makes room for the start of the original EXIF block
_PHOTOMETRICS = {1: PHOTOMETRIC.MINISBLACK, 3: PHOTOMETRIC.RGB, 4: PHOTOMETRIC.SEPARATED}


def encode_tiff(pages: tuple[Page, ...]) -> bytearray:
    exif = pages[0].metadata.exif
    ground = exif.ground if exif else b""
    # ImageJ takes the planes of a stack to lie one after another, uncompressed.
    is_plain = exif is not None and stack_kind(exif.main) == "ImageJ"
    images, file = list(_images(pages)), io.BytesIO()
    with tifffile.TiffWriter(file, byteorder="<" if not exif or exif.main.order == "<" else ">") as writer:
        for page, channels in images:
            samples, options = _samples(page, channels)
            if is_plain:
                options["contiguous"] = True
            else:
                options["compression"], options["compressionargs"] = "zlib", {"level": 1}
                options["predictor"] = page.bits >= 8 and samples.dtype.kind != "f"
                options["rowsperstrip"] = max(1, _STRIP_BYTES // page.picture.pixels[0].nbytes)
            if page is pages[0]:
                options["extratags"] = [(_FILLER, "B", len(ground) + 8, bytes(len(ground) + 8), True)]
            if file.tell() + samples.nbytes > _LARGEST_FILE:
                raise GrainlessError("The result is over 4 GB, which is too much for a TIFF file.")
            writer.write(samples, metadata=None, software=False, maxworkers=4, **options)
    data = bytearray(file.getbuffer())
    file.close()
    directories = Reader(data).chain()
    for directory, (page, _) in zip(directories, images, strict=True):
        _describe(directory, page)
    data[8 : max(8, len(ground))] = ground[8:]
    append_chain(data, directories)
    return data


def _images(pages: tuple[Page, ...]) -> Iterator[tuple[Page, list[Page]]]:
    """For each directory, its page and any further channels."""
    starts = [number for number, page in enumerate(pages) if not page.layout.is_further_channel]
    for start, end in zip(starts, [*starts[1:], len(pages)], strict=True):
        page = pages[start]
        yield page, list(pages[start + 1 : end])
        for companion in page.layout.companions:
            picture = companion.picture
            size = (
                max(1, round(side * by))
                for side, by in zip(companion.placement.size, page.scale, strict=True)
            )
            pixels = (picked if companion.bits < 8 else resized)(picture.pixels, *size)
            yield companion.with_picture(replace(picture, pixels=pixels)), []


def _samples(page: Page, channels: list[Page]) -> tuple[Pixels, dict[str, Any]]:
    """The array that tifffile is to store, and what it is to be told of it."""
    picture, layout = page.picture, page.layout
    if page.bits < 8:  # stored as rows of bytes, which `_describe` then calls what they are
        rows = np.unpackbits(picture.pixels, 2)[..., : page.bits].reshape(picture.height, -1)
        return np.packbits(rows, 1), {"photometric": PHOTOMETRIC.MINISBLACK}
    extras = [_colours(channel) for channel in channels]
    if layout.extra_samples is not None:
        extras = list(
            np.moveaxis(resized(layout.extra_samples, picture.width, picture.height), 2, 0)[..., None]
        )
    kinds = [EXTRASAMPLE.UNSPECIFIED] * len(extras)
    if picture.has_alpha and not (layout.no_data and layout.no_data.added_alpha):
        extras.insert(layout.alpha_place, picture.pixels[..., -1:])
        kinds.insert(layout.alpha_place, EXTRASAMPLE.UNASSALPHA)
    samples = np.concatenate([_colours(page), *extras], 2) if extras else _colours(page)
    options: dict[str, Any] = {"photometric": _PHOTOMETRICS[picture.colours], "extrasamples": kinds or None}
    if samples.shape[2] == 1:
        return samples[..., 0], options
    if layout.is_planar:
        return np.moveaxis(samples, 2, 0), options | {"planarconfig": "separate"}
    return samples, options | {"planarconfig": "contig"}


def _colours(page: Page) -> Pixels:
    picture, no_data = page.picture, page.layout.no_data
    colours = picture.pixels[..., : picture.colours]
    if no_data is None:
        return colours
    return mark_no_data(
        colours, picked(no_data.area, picture.width, picture.height)[..., 0] > 0, no_data.value
    )


def _describe(directory: Directory, page: Page) -> None:
    """Add the page's metadata to what tifffile has written."""
    picture, metadata, layout = page.picture, page.metadata, page.layout
    directory.fields.pop(_FILLER, None)
    if metadata.exif:
        if X_RESOLUTION in metadata.exif.main.fields:  # with no unit of its own, it is in inches
            del directory.fields[RESOLUTION_UNIT]
        directory.fields |= metadata.exif.main.fields
        directory.children = metadata.exif.main.children
    elif metadata.dpi:
        put_resolution(directory, metadata.dpi)
    if page.bits < 8:
        directory.put(tags.WIDTH, LONG, picture.width)
        directory.put(tags.BITS, SHORT, page.bits)
    if layout.subfile_type:
        directory.put(tags.SUBFILE, LONG, layout.subfile_type)
    if layout.photometric is not None:
        directory.put(tags.PHOTOMETRIC, SHORT, layout.photometric)
    if layout.colour_map is not None:
        directory.put(tags.COLOUR_MAP, SHORT, *layout.colour_map.ravel())
    dtype, samples = picture.pixels.dtype, len(directory.numbers(tags.BITS))
    if page.declares_range and (picture.black, picture.white) != (0, white_of(dtype)):
        if dtype.kind == "u" and dtype.itemsize <= 2:
            directory.put(tags.LEAST, SHORT, *[int(picture.black)] * samples)
            directory.put(tags.MOST, SHORT, *[int(picture.white)] * samples)
        else:
            directory.put(tags.SIGNED_LEAST, DOUBLE, *[picture.black] * samples)
            directory.put(tags.SIGNED_MOST, DOUBLE, *[picture.white] * samples)
    for tag, type, data in (
        (tags.ICC, UNDEFINED, metadata.icc),
        (tags.XMP, BYTE, metadata.xmp),
        (tags.IPTC, LONG, metadata.iptc),
        (tags.PHOTOSHOP, BYTE, resource_bytes(None, metadata.resources)),
    ):
        if data:
            directory.put_bytes(tag, type, data)

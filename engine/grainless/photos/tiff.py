"""Reading TIFF files."""

from dataclasses import replace

import numpy as np
import pyvips

from grainless.errors import GrainlessError
from grainless.photos import tiff_tags as tags
from grainless.photos.directories import (
    LONG,
    Directory,
    Reader,
    append_chain,
    header,
)
from grainless.photos.exif import exif_of_page
from grainless.photos.iptc import unwrap_iptc
from grainless.photos.pages import make_page
from grainless.photos.photo import Metadata, Page, Photo
from grainless.photos.vips import pixels_of
from grainless.planes import Pixels
from grainless.settings import check_size


def is_dng(data: bytes) -> bool:
    return tags.DNG_VERSION in Reader(data).chain()[0].fields


def metadata_of(directory: Directory, reader: Reader | None) -> Metadata:
    exif = exif_of_page(directory, reader)
    iptc = unwrap_iptc(directory.data(tags.IPTC) or directory.data(tags.PHOTOSHOP))
    return Metadata(directory.data(tags.ICC), exif, directory.data(tags.XMP), iptc, exif.dpi)


def read_tiff(data: bytes, enlargement: int) -> Photo:
    reader = Reader(data)
    chain = dict(enumerate(reader.chain()))
    # Thumbnails, smaller copies and masks are not pages.
    pages = {n: page for n, page in chain.items() if not int(page.number(tags.SUBFILE)) & 0b101} or {
        0: chain[0]
    }
    check_size(
        sum(int(page.number(tags.WIDTH) * page.number(tags.HEIGHT)) for page in pages.values()), enlargement
    )
    read = tuple(_read_page(data, n, page, reader if n == 0 else None) for n, page in pages.items())
    unread = ("the Photoshop layers",) * (tags.LAYERS in chain[0].fields)
    return Photo(read, "tiff", unread=unread)


def _decode(data: bytes, number: int) -> pyvips.Image:
    return pyvips.Image.tiffload_buffer(
        data, page=number, access="sequential", fail_on="error", unlimited=True
    )


def _read_page(data: bytes, number: int, directory: Directory, reader: Reader | None) -> Page:
    metadata = metadata_of(directory, reader)
    bits, photometric = int(directory.number(tags.BITS, 1)), directory.number(tags.PHOTOMETRIC, tags.GREY)
    declared = None
    is_grey = directory.number(tags.SAMPLES, 1) == 1 and photometric <= tags.GREY
    if bits % 8 and photometric <= tags.RGB and not (is_grey and bits in (1, 2, 4)):
        pixels, declared = _unpack(data, directory, bits), (0.0, 2.0**bits - 1)
    elif bits == 64:
        pixels = _unpack(data, directory, bits)
    else:
        image = _decode(data, number)
        if image.interpretation in ("labq", "labs", "lab"):
            image, metadata = image.colourspace("rgb16" if bits > 8 else "srgb"), replace(metadata, icc=None)
        pixels = pixels_of(image)
    if not (is_grey and bits in (1, 2, 4)):
        bits = 8 * pixels.itemsize
        for least, most in ((tags.LEAST, tags.MOST), (tags.SIGNED_LEAST, tags.SIGNED_MOST)):
            if most in directory.fields and photometric in (tags.GREY, tags.RGB):
                declared = min(directory.numbers(least), default=0), max(directory.numbers(most))
    if pixels.shape[2] > 4 + (photometric == tags.CMYK):
        raise GrainlessError(
            f"It has {pixels.shape[2]} channels, and only grey, RGB and CMYK can be restored."
        )
    return make_page(pixels, bits, metadata, declared=declared, is_cmyk=photometric == tags.CMYK)


def _unpack(data: bytes, directory: Directory, bits: int) -> Pixels:
    """Samples of a size that libvips cannot read, such as 12 or 64 bits: it decodes their rows as bytes."""
    samples = int(directory.number(tags.SAMPLES, 1))
    planes = samples if directory.number(tags.PLANAR) == 2 else 1
    width, height = int(directory.number(tags.WIDTH)), int(directory.number(tags.HEIGHT))
    run = int(directory.number(tags.TILE_WIDTH, width)) * samples // planes  # samples that start on a byte
    run_bytes, runs = -(-run * bits // 8), -(-width * samples // planes // run)
    as_bytes = Directory(
        directory.order, {t: f for t, f in directory.fields.items() if t < tags.EXTRA_SAMPLES}
    )
    layout = {
        tags.WIDTH: run_bytes * runs,
        tags.BITS: 8,
        tags.SAMPLES: planes,
        tags.PHOTOMETRIC: tags.GREY,
        tags.PREDICTOR: 1,
    }
    for tag, value in (
        layout | ({tags.TILE_WIDTH: run_bytes} if tags.TILE_WIDTH in directory.fields else {})
    ).items():
        as_bytes.put(tag, LONG, value)
    file = header(directory.order) + data[8:]
    append_chain(file, [as_bytes])
    packed = pixels_of(_decode(bytes(file), 0)).reshape(height, runs, run_bytes, planes).transpose(0, 1, 3, 2)
    predictor, kind = (
        directory.number(tags.PREDICTOR, 1),
        tags.SAMPLE_KINDS[int(directory.number(tags.SAMPLE_FORMAT, 1)) - 1],
    )
    if (bits, kind, predictor) == (
        64,
        "f",
        3,
    ):  # differences, of the samples' first bytes, then their second, ...
        summed = packed.reshape(*packed.shape[:3], -1, samples // planes).cumsum(3, dtype=np.uint8)
        values = np.ascontiguousarray(summed.reshape(*packed.shape[:3], 8, run).swapaxes(3, 4)).view(">f8")[
            ..., 0
        ]
    elif (bits, kind, predictor) == (64, "f", 1):
        values = np.ascontiguousarray(packed).view(f"{directory.order}f8")
    elif bits < 16 and (kind, predictor) == ("u", 1):
        packed = np.pad(packed, ((0, 0), (0, 0), (0, 0), (0, 2)))
        byte, shift = np.divmod(np.arange(run, dtype=np.uint32) * bits, 8)
        window = sum(packed[..., byte + index].astype(np.uint32) << (16 - 8 * index) for index in range(3))
        values = (window >> (24 - bits - shift)) & (2**bits - 1)
        if directory.number(tags.PHOTOMETRIC, tags.GREY) == tags.WHITE_IS_ZERO:
            values = 2**bits - 1 - values
    else:
        raise GrainlessError(
            f"Its kind of {bits}-bit sample cannot be read. Convert it to 16 bits or to float."
        )
    dtype = np.float64 if bits == 64 else np.uint16 if bits > 8 else np.uint8
    return np.ascontiguousarray(values.swapaxes(2, 3).reshape(height, -1, samples)[:, :width], dtype)

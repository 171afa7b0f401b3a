"""Reading TIFF files."""

from dataclasses import replace

from grainless.core.errors import GrainlessError
from grainless.core.settings import check_size
from grainless.files import tiff_tags as tags
from grainless.files.directories import (
    Directory,
    Reader,
)
from grainless.files.exif import exif_of_page
from grainless.files.iptc import unwrap_iptc
from grainless.files.pages import make_page
from grainless.files.photo import Metadata, Page, Photo
from grainless.files.tiff_decoding import decode, unpack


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


def _read_page(data: bytes, number: int, directory: Directory, reader: Reader | None) -> Page:
    metadata = metadata_of(directory, reader)
    bits, photometric = int(directory.number(tags.BITS, 1)), directory.number(tags.PHOTOMETRIC, tags.GREY)
    declared = None
    is_grey = directory.number(tags.SAMPLES, 1) == 1 and photometric <= tags.GREY
    if bits % 8 and photometric <= tags.RGB and not (is_grey and bits in (1, 2, 4)):
        pixels, declared = unpack(data, directory, bits), (0.0, 2.0**bits - 1)
    elif bits == 64:
        pixels = unpack(data, directory, bits)
    else:
        pixels = decode(data, number, directory)
    if photometric == tags.LAB:  # now sRGB
        metadata = replace(metadata, icc=None)
    if photometric == tags.WHITE_IS_ZERO and pixels.dtype.kind == "f":  # libvips turns only integers over
        pixels = max(1, pixels.max()) - pixels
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

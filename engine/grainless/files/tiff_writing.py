"""Writing TIFF files, around the photo's own EXIF block, which libvips cannot do."""

import copy
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from grainless.core.errors import GrainlessError
from grainless.core.planes import white_of
from grainless.files import tiff_tags as tags
from grainless.files.directories import (
    BYTE,
    DOUBLE,
    LONG,
    SHORT,
    UNDEFINED,
    Directory,
    append_chain,
    header,
)
from grainless.files.exif import put_resolution
from grainless.files.photo import Page

_STRIP_BYTES = 1 << 19


def encode_tiff(pages: list[Page]) -> bytearray:
    first = pages[0].metadata.exif
    order = first.main.order if first else "<"
    file = bytearray(first.ground) if first else header(order)
    directories = []
    for page in pages:
        directory = _describe(page, order)
        rows = max(1, _STRIP_BYTES // page.picture.pixels[0].nbytes)
        strips = _compress(page, order, rows)
        starts = np.cumsum([len(file), *map(len, strips)]).tolist()
        if starts.pop() > 2**32 - 2**24:
            raise GrainlessError("The result is over 4 GB, which is too much for a TIFF file.")
        directory.put(tags.STRIP_ROWS, LONG, rows)
        directory.put(tags.STRIP_STARTS, LONG, *starts)
        directory.put(tags.STRIP_SIZES, LONG, *map(len, strips))
        while strips:
            file += strips.pop(0)
        directories.append(directory)
    append_chain(file, directories)
    return file


def _has_predictor(page: Page) -> bool:
    return page.bits >= 8 and page.picture.pixels.dtype.kind != "f"


def _compress(page: Page, order: str, rows: int) -> list[bytes]:
    pixels = page.picture.pixels

    def strip(top: int) -> bytes:
        part = pixels[top : top + rows]
        if page.bits < 8:
            part = np.packbits(np.unpackbits(part, 2)[..., : page.bits].reshape(len(part), -1), 1)
        elif _has_predictor(page):
            part = np.diff(part, axis=1, prepend=part.dtype.type(0))
        # Differences between noisy pixels seldom repeat, so searching for matches only costs time.
        packer = zlib.compressobj(strategy=zlib.Z_RLE)
        return packer.compress(part.astype(order + part.dtype.str[1:], order="C").data) + packer.flush()

    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(strip, range(0, len(pixels), rows)))


def _describe(page: Page, order: str) -> Directory:
    picture, metadata = page.picture, page.metadata
    directory = copy.deepcopy(metadata.exif.main) if metadata.exif else Directory(order)
    dtype, samples = picture.pixels.dtype, picture.pixels.shape[2]
    directory.put(tags.WIDTH, LONG, picture.width)
    directory.put(tags.HEIGHT, LONG, picture.height)
    directory.put(tags.BITS, SHORT, *[page.bits if page.bits < 8 else 8 * dtype.itemsize] * samples)
    directory.put(tags.SAMPLE_FORMAT, SHORT, *[1 + tags.SAMPLE_KINDS.index(dtype.kind)] * samples)
    photometric = {1: tags.GREY, 3: tags.RGB, 4: tags.CMYK}[picture.colours]
    for tag, value in {
        tags.SAMPLES: samples,
        tags.PHOTOMETRIC: photometric,
        tags.PLANAR: 1,
        tags.COMPRESSION: tags.DEFLATE,
    }.items():
        directory.put(tag, SHORT, value)
    if _has_predictor(page):
        directory.put(tags.PREDICTOR, SHORT, 2)
    if picture.has_alpha:
        directory.put(tags.EXTRA_SAMPLES, SHORT, 2)
    if page.declares_range and (picture.black, picture.white) != (0, white_of(dtype)):
        if dtype.kind == "u" and dtype.itemsize <= 2:
            directory.put(tags.LEAST, SHORT, *[int(picture.black)] * samples)
            directory.put(tags.MOST, SHORT, *[int(picture.white)] * samples)
        else:
            directory.put(tags.SIGNED_LEAST, DOUBLE, *[picture.black] * samples)
            directory.put(tags.SIGNED_MOST, DOUBLE, *[picture.white] * samples)
    if metadata.dpi:
        put_resolution(directory, metadata.dpi)
    for tag, type, data in (
        (tags.ICC, UNDEFINED, metadata.icc),
        (tags.XMP, BYTE, metadata.xmp),
        (tags.IPTC, LONG, metadata.iptc),
    ):
        if data:
            directory.put_bytes(tag, type, data)
    return directory

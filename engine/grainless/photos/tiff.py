"""TIFF files. libvips decodes them; they are written here, around the photo's own EXIF block."""

import copy
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pyvips

from grainless.errors import GrainlessError
from grainless.photos.directories import (
    BYTE,
    DOUBLE,
    LONG,
    SHORT,
    UNDEFINED,
    Directory,
    Reader,
    append_chain,
    header,
)
from grainless.photos.exif import exif_of_page, put_resolution
from grainless.photos.iptc import unwrap_iptc
from grainless.photos.pages import make_page
from grainless.photos.photo import Metadata, Page, Photo
from grainless.photos.vips import pixels_of
from grainless.planes import Pixels, white_of
from grainless.settings import check_size

_SUBFILE, _WIDTH, _HEIGHT, _BITS, _COMPRESSION, _PHOTOMETRIC = 254, 256, 257, 258, 259, 262
_STRIP_STARTS, _SAMPLES, _STRIP_ROWS, _STRIP_SIZES, _LEAST, _MOST = 273, 277, 278, 279, 280, 281
_PLANAR, _PREDICTOR, _TILE_WIDTH, _EXTRA_SAMPLES, _SAMPLE_FORMAT = 284, 317, 322, 338, 339
_SIGNED_LEAST, _SIGNED_MOST, _XMP, _IPTC, _PHOTOSHOP, _ICC = 340, 341, 700, 33723, 34377, 34675
_LAYERS, _DNG_VERSION = 37724, 50706
_WHITE_IS_ZERO, _GREY, _RGB, _CMYK = 0, 1, 2, 5
_DEFLATE = 8
_STRIP_BYTES = 1 << 19


def is_dng(data: bytes) -> bool:
    return _DNG_VERSION in Reader(data).chain()[0].fields


def metadata_of(directory: Directory, reader: Reader | None) -> Metadata:
    exif = exif_of_page(directory, reader)
    iptc = unwrap_iptc(directory.data(_IPTC) or directory.data(_PHOTOSHOP))
    return Metadata(directory.data(_ICC), exif, directory.data(_XMP), iptc, exif.dpi)


def read_tiff(data: bytes, enlargement: int) -> Photo:
    reader = Reader(data)
    chain = dict(enumerate(reader.chain()))
    # Thumbnails, smaller copies and masks are not pages.
    pages = {n: page for n, page in chain.items() if not int(page.number(_SUBFILE)) & 0b101} or {0: chain[0]}
    check_size(sum(int(page.number(_WIDTH) * page.number(_HEIGHT)) for page in pages.values()), enlargement)
    read = tuple(_read_page(data, n, page, reader if n == 0 else None) for n, page in pages.items())
    unread = ("the Photoshop layers",) * (_LAYERS in chain[0].fields)
    return Photo(read, "tiff", unread=unread)


def _decode(data: bytes, number: int) -> pyvips.Image:
    return pyvips.Image.tiffload_buffer(
        data, page=number, access="sequential", fail_on="error", unlimited=True
    )


def _read_page(data: bytes, number: int, directory: Directory, reader: Reader | None) -> Page:
    metadata = metadata_of(directory, reader)
    bits, photometric = int(directory.number(_BITS, 1)), directory.number(_PHOTOMETRIC, _GREY)
    declared = None
    is_grey = directory.number(_SAMPLES, 1) == 1 and photometric <= _GREY
    if bits % 8 and photometric <= _RGB and not (is_grey and bits in (1, 2, 4)):
        pixels, declared = _unpack(data, directory, bits), (0.0, 2.0**bits - 1)
    else:
        image = _decode(data, number)
        if image.interpretation in ("labq", "labs", "lab"):
            image, metadata = image.colourspace("rgb16" if bits > 8 else "srgb"), replace(metadata, icc=None)
        pixels = pixels_of(image)
    if not (is_grey and bits in (1, 2, 4)):
        bits = 8 * pixels.itemsize
        for least, most in ((_LEAST, _MOST), (_SIGNED_LEAST, _SIGNED_MOST)):
            if most in directory.fields and photometric in (_GREY, _RGB):
                declared = min(directory.numbers(least), default=0), max(directory.numbers(most))
    if pixels.shape[2] > 4 + (photometric == _CMYK):
        raise GrainlessError(
            f"It has {pixels.shape[2]} channels, and only grey, RGB and CMYK can be restored."
        )
    return make_page(pixels, bits, metadata, declared=declared, is_cmyk=photometric == _CMYK)


def _unpack(data: bytes, directory: Directory, bits: int) -> Pixels:
    """Samples of a size that libvips cannot read, such as 12 bits: it decodes their rows as bytes."""
    samples = int(directory.number(_SAMPLES, 1))
    planes = samples if directory.number(_PLANAR) == 2 else 1
    width, height = int(directory.number(_WIDTH)), int(directory.number(_HEIGHT))
    run = int(directory.number(_TILE_WIDTH, width)) * samples // planes  # samples that start on a byte
    run_bytes, runs = -(-run * bits // 8), -(-width * samples // planes // run)
    as_bytes = Directory(directory.order, {t: f for t, f in directory.fields.items() if t < _EXTRA_SAMPLES})
    for tag, value in {_WIDTH: run_bytes * runs, _BITS: 8, _SAMPLES: planes, _PHOTOMETRIC: _GREY}.items():
        as_bytes.put(tag, LONG, value)
    if _TILE_WIDTH in directory.fields:
        as_bytes.put(_TILE_WIDTH, LONG, run_bytes)
    file = header(directory.order) + data[8:]
    append_chain(file, [as_bytes])
    packed = pixels_of(_decode(bytes(file), 0)).reshape(height, runs, run_bytes, planes)
    packed = np.pad(packed, ((0, 0), (0, 0), (0, 2), (0, 0)))
    byte, shift = np.divmod(np.arange(run, dtype=np.uint32) * bits, 8)
    window = sum(packed[:, :, byte + index].astype(np.uint32) << (16 - 8 * index) for index in range(3))
    values = (window >> (24 - bits - shift)[:, None]) & (2**bits - 1)
    if directory.number(_PHOTOMETRIC, _GREY) == _WHITE_IS_ZERO:
        values = 2**bits - 1 - values
    pixels: Pixels = values.astype(np.uint8 if bits < 8 else np.uint16).reshape(height, -1, samples)
    return np.ascontiguousarray(pixels[:, :width])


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
        directory.put(_STRIP_ROWS, LONG, rows)
        directory.put(_STRIP_STARTS, LONG, *starts)
        directory.put(_STRIP_SIZES, LONG, *map(len, strips))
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
        return packer.compress(part.astype(part.dtype.newbyteorder(order), order="C").data) + packer.flush()

    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(strip, range(0, len(pixels), rows)))


def _describe(page: Page, order: str) -> Directory:
    picture, metadata = page.picture, page.metadata
    directory = copy.deepcopy(metadata.exif.main) if metadata.exif else Directory(order)
    dtype, samples = picture.pixels.dtype, picture.pixels.shape[2]
    directory.put(_WIDTH, LONG, picture.width)
    directory.put(_HEIGHT, LONG, picture.height)
    directory.put(_BITS, SHORT, *[page.bits if page.bits < 8 else 8 * dtype.itemsize] * samples)
    directory.put(_SAMPLE_FORMAT, SHORT, *[1 + "uif".index(dtype.kind)] * samples)
    photometric = {1: _GREY, 3: _RGB, 4: _CMYK}[picture.colours]
    for tag, value in {
        _SAMPLES: samples,
        _PHOTOMETRIC: photometric,
        _PLANAR: 1,
        _COMPRESSION: _DEFLATE,
    }.items():
        directory.put(tag, SHORT, value)
    if _has_predictor(page):
        directory.put(_PREDICTOR, SHORT, 2)
    if picture.has_alpha:
        directory.put(_EXTRA_SAMPLES, SHORT, 2)
    if page.declares_range and (picture.black, picture.white) != (0, white_of(dtype)):
        if dtype.kind == "u" and dtype.itemsize <= 2:
            directory.put(_LEAST, SHORT, *[int(picture.black)] * samples)
            directory.put(_MOST, SHORT, *[int(picture.white)] * samples)
        else:
            directory.put(_SIGNED_LEAST, DOUBLE, *[picture.black] * samples)
            directory.put(_SIGNED_MOST, DOUBLE, *[picture.white] * samples)
    if metadata.dpi:
        put_resolution(directory, metadata.dpi)
    for tag, type, data in (
        (_ICC, UNDEFINED, metadata.icc),
        (_XMP, BYTE, metadata.xmp),
        (_IPTC, LONG, metadata.iptc),
    ):
        if data:
            directory.put_bytes(tag, type, data)
    return directory

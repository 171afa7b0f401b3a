"""Writing a restored RAW picture as a linear DNG."""

import copy
import math
from concurrent.futures import ThreadPoolExecutor

import imagecodecs
import numpy as np

from grainless.core.planes import Pixels, to_pixels
from grainless.core.sensor import WHITE, to_light
from grainless.files import tiff_tags as tiff
from grainless.files.directories import ASCII, BYTE, LONG, SHORT, UNDEFINED, Directory, append_chain, header
from grainless.files.exif import MAKE, MODEL, ORIENTATION
from grainless.files.photo import Page
from grainless.files.photoshop import resource_bytes
from grainless.files.raw import dng_tags as dng
from grainless.files.raw import opcodes
from grainless.files.raw.negative import RawSensor, as_stored
from grainless.files.vips import image_of, in_srgb, pixels_of

_TILE = 512
_PREVIEW_SIDE = 1600
_LEAST_BYTES = 100_000  # RawTherapee takes no smaller file for RAW
_VERSION = bytes([1, 4, 0, 0])
_WHITE = 65535
# By count. Black is stored as 0, since darktable ignores the black level of a linear DNG.
_STORED = np.rint(to_light(np.arange(WHITE + 1)).clip(0) * _WHITE).astype(np.uint16)


def encode_dng(page: Page, keep_location: bool) -> bytearray:
    """The first directory has the preview and the metadata, and its child has the picture."""
    sensor, metadata, exif = page.picture.sensor, page.metadata, page.metadata.exif
    assert isinstance(sensor, RawSensor)
    negative = sensor.negative
    first = copy.deepcopy(exif.main) if exif else Directory(negative.tags.order)
    file = bytearray(exif.ground) if exif else header(first.order)
    own = first.children[dng.SUB_DIRECTORIES] = Directory(first.order)

    _add_picture(file, own, as_stored(page.picture.pixels, negative.orientation), negative.infrared)
    _add_preview(file, first, _preview(page, sensor))

    first.put_bytes(dng.CAMERA_MODEL, ASCII, _camera_name(first))
    for tag in negative.tags.fields:
        if keep_location or tag != dng.PRIVATE_DATA:  # which holds the maker's notes
            (own if tag in dng.OF_PICTURE else first).copy(tag, negative.tags)
    if negative.opcodes:
        own.put_bytes(dng.OPCODE_LISTS[2], UNDEFINED, opcodes.packed(negative.opcodes))
    first.put(ORIENTATION, SHORT, negative.orientation)
    first.put_bytes(tiff.DNG_VERSION, BYTE, max(_VERSION, first.data(tiff.DNG_VERSION) or b""))
    first.put_bytes(dng.BACKWARD_VERSION, BYTE, _VERSION)
    for tag, type, data in (
        (tiff.XMP, BYTE, metadata.xmp),
        (tiff.IPTC, LONG, metadata.iptc),
        (tiff.PHOTOSHOP, BYTE, resource_bytes(None, metadata.resources)),
    ):
        if data:
            first.put_bytes(tag, type, data)
    file += bytes(max(0, _LEAST_BYTES - len(file)))
    append_chain(file, [first])
    return file


def _camera_name(first: Directory) -> bytes:
    make, model = ((first.data(tag) or b"").strip(b"\0 ") for tag in (MAKE, MODEL))
    names_maker = model.lower().startswith(make.lower().partition(b" ")[0])
    return ((model if names_maker else make + b" " + model).strip() or b"Unknown") + b"\0"


def _put_shape(directory: Directory, pixels: Pixels, photometric: int, compression: int) -> None:
    height, width, channels = pixels.shape
    directory.put(tiff.WIDTH, LONG, width)
    directory.put(dng.HEIGHT, LONG, height)
    directory.put(tiff.BITS, SHORT, *[8 * pixels.itemsize] * channels)
    directory.put(dng.SAMPLES, SHORT, channels)
    directory.put(tiff.PHOTOMETRIC, SHORT, photometric)
    directory.put(dng.PLANAR, SHORT, 1)
    directory.put(dng.COMPRESSION, SHORT, compression)


def _tile_side(length: int) -> int:
    """A multiple of 16 that wastes little. LibRaw shears a tile that is wider than the picture."""
    count = max(2, math.ceil(length / _TILE))
    return 16 * math.ceil(length / count / 16)


def _add_picture(file: bytearray, own: Directory, pixels: Pixels, infrared: Pixels | None) -> None:
    if infrared is None:
        _put_shape(own, pixels, dng.LINEAR, dng.JPEG)
        _add_tiles(file, own, pixels)
    else:  # darktable reads four channels only uncompressed
        pixels = np.concatenate([_STORED[pixels], infrared], 2)
        _put_shape(own, pixels, dng.LINEAR, dng.UNCOMPRESSED)
        _add_strip(file, own, pixels.astype(f"{own.order}u2", copy=False).tobytes())
        own.put(dng.EXTRA_SAMPLES, SHORT, 0)
    own.put(tiff.SUBFILE, LONG, 0)
    own.put(dng.BLACK, SHORT, *[0] * pixels.shape[2])
    own.put(dng.WHITE, SHORT, *[_WHITE] * pixels.shape[2])


def _add_tiles(file: bytearray, own: Directory, pixels: Pixels) -> None:
    """Of lossless JPEG, the one compression of integers that every DNG reader has."""
    height, width, channels = pixels.shape
    tall, wide = _tile_side(height), _tile_side(width)
    space = "RGB" if channels == 3 else "GRAYSCALE"  # in and out, so that nothing is converted

    def tile(corner: tuple[int, int]) -> bytes | bytearray:
        part = _STORED.take(pixels[corner[0] : corner[0] + tall, corner[1] : corner[1] + wide])
        part = np.pad(part, ((0, tall - len(part)), (0, wide - part.shape[1]), (0, 0)), "edge")
        return imagecodecs.jpeg8_encode(
            part, lossless=True, predictor=1, bitspersample=16, colorspace=space, outcolorspace=space
        )

    corners = [(top, left) for top in range(0, height, tall) for left in range(0, width, wide)]
    starts, sizes = [], []
    with ThreadPoolExecutor(4) as pool:
        for data in pool.map(tile, corners):
            starts.append(len(file))
            sizes.append(len(data))
            file += data
    own.put(dng.TILE_WIDTH, LONG, wide)
    own.put(dng.TILE_HEIGHT, LONG, tall)
    own.put(dng.TILE_STARTS, LONG, *starts)
    own.put(dng.TILE_SIZES, LONG, *sizes)


def _add_strip(file: bytearray, directory: Directory, data: bytes) -> None:
    directory.put(dng.STRIP_ROWS, LONG, int(directory.number(dng.HEIGHT)))
    directory.put(dng.STRIP_STARTS, LONG, len(file))
    directory.put(dng.STRIP_SIZES, LONG, len(data))
    file += data


def _preview(page: Page, sensor: RawSensor) -> Pixels:
    """Developed to sRGB. It lies as the sensor did, since the orientation holds for it too."""
    whole, crop = image_of(page.picture.pixels), sensor.crop
    factor = min(-(-max(crop.height, crop.width) // _PREVIEW_SIDE), crop.height, crop.width)
    small = pixels_of(whole.crop(crop.left, crop.top, crop.width, crop.height).shrink(factor, factor))
    developed = to_pixels(sensor.develop(small).transpose(2, 0, 1), np.uint8)
    return as_stored(in_srgb(developed, page.metadata.icc, False), sensor.negative.orientation)


def _add_preview(file: bytearray, first: Directory, pixels: Pixels) -> None:
    data = image_of(pixels).jpegsave_buffer(Q=85, subsample_mode="on", keep="none")
    _put_shape(first, pixels, dng.YCBCR, dng.JPEG)
    first.put(tiff.SUBFILE, LONG, 1)
    first.put(dng.CHROMA_SAMPLING, SHORT, 2, 2)
    first.put(dng.PREVIEW_COLOUR_SPACE, LONG, dng.SRGB)
    _add_strip(file, first, data)

"""A TIFF page's pixels. What libvips cannot read is described to it anew, as something that it can."""

import lzma
import sys
import zlib
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyvips

from grainless.core.errors import GrainlessError
from grainless.core.planes import Pixels, white_of
from grainless.files import tiff_tags as tags
from grainless.files.directories import LONG, SHORT, Directory, append_chain, header
from grainless.files.vips import image_of, pixels_of

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_DECOMPRESSORS: dict[float, Callable[[], lzma.LZMADecompressor | zstd.ZstdDecompressor]] = {
    34925: lzma.LZMADecompressor,
    50000: zstd.ZstdDecompressor,
}


def decode(data: bytes, number: int | None, directory: Directory) -> Pixels:
    """`number` is the page's place in `data`, or None if `directory` is not as it is there."""
    is_tiled, samples = tags.TILE_WIDTH in directory.fields, int(directory.number(tags.SAMPLES, 1))
    starts, sizes = (tags.TILE_STARTS, tags.TILE_SIZES) if is_tiled else (tags.STRIP_STARTS, tags.STRIP_SIZES)
    directory = replace(directory, fields=dict(directory.fields), children={})
    if directory.number(tags.PHOTOMETRIC) == tags.LAB:
        directory.put(tags.PHOTOMETRIC, SHORT, tags.RGB)
        return _from_lab(decode(data, None, directory))
    if is_tiled and samples > 1 and directory.number(tags.PLANAR) == 2:
        places = {tag: np.array(directory.numbers(tag)).reshape(samples, -1) for tag in (starts, sizes)}
        directory.fields.pop(tags.EXTRA_SAMPLES, None)
        for tag in (tags.SAMPLES, tags.PLANAR, tags.PHOTOMETRIC):
            directory.put(tag, SHORT, 1)
        planes = []
        for plane in range(samples):
            for tag, values in places.items():
                directory.put(tag, LONG, *values[plane].tolist())
            planes.append(decode(data, None, directory))
        return np.concatenate(planes, 2)

    if decompressor := _DECOMPRESSORS.get(directory.number(tags.COMPRESSION)):
        width = directory.number(tags.TILE_WIDTH, directory.number(tags.WIDTH))
        height = directory.number(tags.TILE_HEIGHT, directory.number(tags.HEIGHT))
        most = int(width * height * samples * directory.number(tags.BITS, 1) / 8 + height)
        pieces = [
            zlib.compress(decompressor().decompress(data[int(start) : int(start + size)], most), 0)
            for start, size in zip(directory.numbers(starts), directory.numbers(sizes), strict=True)
        ]
        directory.put(tags.COMPRESSION, SHORT, tags.DEFLATE)
        directory.put(starts, LONG, *np.cumsum([8, *map(len, pieces[:-1])]).tolist())
        directory.put(sizes, LONG, *map(len, pieces))
        data, number = b"".join([bytes(8), *pieces]), None
    if number is None:
        file = header(directory.order) + data[8:]
        append_chain(file, [directory])
        data = bytes(file)
    image = pyvips.Image.tiffload_buffer(
        data, page=number or 0, access="sequential", fail_on="error", unlimited=True
    )
    return pixels_of(image)


def _from_lab(stored: Pixels) -> Pixels:
    """sRGB of the same depth, from an unsigned L, a signed a and b, and any alpha."""
    white = white_of(stored.dtype)
    colours = stored[..., 1:3].view(f"i{stored.itemsize}") * np.float32(256 / (white + 1))
    lab = np.dstack([stored[..., 0] * np.float32(100 / white), colours])
    converted = image_of(lab, "lab").colourspace("srgb" if white == 255 else "rgb16")
    return np.dstack([pixels_of(converted), stored[..., 3:]])


def unpack(data: bytes, directory: Directory, bits: int) -> Pixels:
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
    packed = decode(data, None, as_bytes).reshape(height, runs, run_bytes, planes).transpose(0, 1, 3, 2)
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

"""Reading the cameras' own formats, through LibRaw."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import rawpy

from grainless.core.mosaics import Pattern, as_pattern, is_known
from grainless.core.planes import Pixels
from grainless.core.sensor import rounded_counts
from grainless.core.settings import check_size
from grainless.core.tiles import Rect
from grainless.files.directories import LONG, RATIONAL, SHORT, SIGNED_RATIONAL, Directory, Reader
from grainless.files.raw import dng_tags as dng
from grainless.files.raw.colour import XYZ_TO_SRGB, Matrix
from grainless.files.raw.negative import Negative
from grainless.files.raw.refusals import cut_short, ends_beyond, unsupported

_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)  # EXIF's, by LibRaw's "flip"
_CLIPPING_SPREAD = 0.004


@contextmanager
def opened(data: bytes) -> Iterator[rawpy.RawPy]:
    try:
        with rawpy.RawPy() as raw:
            raw.open_buffer(io.BytesIO(data))
            yield raw
    except (
        rawpy.LibRawFileUnsupportedError,
        rawpy.LibRawNotImplementedError,
        rawpy.NotSupportedError,
    ) as error:
        raise unsupported("This camera, or its kind of compression,") from error
    except rawpy.LibRawIOError as error:
        raise cut_short() from error


def orientation_of(raw: rawpy.RawPy) -> int:
    return _ORIENTATIONS[raw.sizes.flip % 8]


def read_negative(data: bytes, enlargement: int) -> Negative:
    with opened(data) as raw:
        sizes, tags = raw.sizes, Directory("<")
        check_size(sizes.width * sizes.height, enlargement)
        raw.unpack()
        if _is_cut_short(data, raw.raw_image):
            raise cut_short()
        is_flat = raw.raw_type == rawpy.RawType.Flat and sizes.pixel_aspect == 1
        is_grey, pattern = is_flat and raw.num_colors == 1, is_flat and _pattern(raw)
        if not (is_grey or pattern):  # a sensor that only LibRaw can make sense of
            _put_colour(tags, XYZ_TO_SRGB, np.ones(3))
            return Negative(
                rounded_counts(_rendered(raw)), None, tags, orientation_of(raw), lens=raw.lens.model
            )
        samples = _samples(raw)  # first, since rendering changes what LibRaw says of the pattern
        if pattern:
            _put_colour(tags, *_colour(raw))
        left, top = sizes.crop_left_margin - sizes.left_margin, sizes.crop_top_margin - sizes.top_margin
        crop = Rect(top, left, top + sizes.crop_height, left + sizes.crop_width)
        if crop.area and crop & Rect(0, 0, sizes.height, sizes.width) == crop:
            tags.put(dng.CROP_ORIGIN, LONG, left, top)
            tags.put(dng.CROP_SIZE, LONG, crop.width, crop.height)
        return Negative(samples, pattern or None, tags, orientation_of(raw), lens=raw.lens.model)


def _is_cut_short(data: bytes, stored: Pixels) -> bool:
    """Some of LibRaw's decoders then repeat their last row. Some whole files overstate their size too."""
    if data[:2] not in (b"II", b"MM") or not (stored[-1] == stored[-3]).all():
        return False
    reader = Reader(data)
    first = reader.first()
    children = (reader.at(int(offset)) for offset in first.numbers(dng.SUB_DIRECTORIES))
    return any(ends_beyond(directory, len(data)) for directory in (*reader.chain(), *children))


def _filters(raw: rawpy.RawPy) -> Pixels:
    """The repeating square, in LibRaw's four colours, from the corner of the visible area."""
    side, sizes = len(np.asarray(raw.raw_pattern)), raw.sizes
    return np.array(
        [
            [raw.raw_color(sizes.top_margin + y, sizes.left_margin + x) for x in range(side)]
            for y in range(side)
        ]
    )


def _pattern(raw: rawpy.RawPy) -> Pattern | None:
    """None for the few sensors that are neither Bayer nor X-Trans."""
    sizes = raw.sizes
    is_diagonal = sizes.height + sizes.top_margin > sizes.raw_height or sizes.width > sizes.raw_width
    if raw.color_desc != b"RGBG" or is_diagonal:
        return None
    pattern = as_pattern(np.array([0, 1, 2, 1])[_filters(raw)])
    return pattern if is_known(pattern) else None


def _samples(raw: rawpy.RawPy) -> Pixels:
    stored, blacks = raw.raw_image_visible, np.array(raw.black_level_per_channel, np.float32)
    light = (np.arange(1 << 16, dtype=np.float32) - blacks[:, None]) / (raw.white_level - blacks.min())
    light[:, _saturation(stored, raw.white_level) :] = 1
    filters = _filters(raw) if raw.num_colors > 1 else np.zeros((1, 1), int)
    samples, tables, side = np.empty(stored.shape, np.uint16), rounded_counts(light), len(filters)
    for (row, column), colour in np.ndenumerate(filters):
        samples[row::side, column::side] = tables[colour][stored[row::side, column::side]]
    return samples[..., None]


def _saturation(stored: Pixels, white: int) -> int:
    """Many sensors clip short of the white that LibRaw knows, which shows as a heap at the top."""
    top, spread = int(stored.max()), round(white * _CLIPPING_SPREAD)
    if not 0.7 * white < top < white:
        return white
    bright = stored[stored > top - 4 * spread]
    return top - spread if (bright >= top - spread).sum() > max(20, 0.8 * len(bright)) else white


def _rendered(raw: rawpy.RawPy, **how: Any) -> Pixels:
    """By LibRaw, in linear light and with the white balance as shot."""
    linear: dict[str, Any] = {"gamma": (1, 1), "no_auto_bright": True, "adjust_maximum_thr": 0}
    pixels = raw.postprocess(output_bps=16, use_camera_wb=True, user_flip=0, **linear, **how)
    return np.atleast_3d(pixels) / np.float32(65535)


def _colour(raw: rawpy.RawPy) -> tuple[Matrix, Matrix]:
    """The matrix from XYZ, and the white balance's gains."""
    daylight, shot = np.array(raw.daylight_whitebalance[:3]), np.array(raw.camera_whitebalance[:3])
    matrix = raw.rgb_xyz_matrix[:3].astype(float)
    if not matrix.any():
        matrix = np.linalg.inv(_fitted_matrix(raw)) @ XYZ_TO_SRGB / daylight[:, None]
    return matrix, shot if shot.min() > 0 else daylight


def _fitted_matrix(raw: rawpy.RawPy) -> Matrix:
    """To sRGB. For some cameras LibRaw has one that rawpy does not show, but for its effect."""
    camera, srgb = (
        _rendered(raw, half_size=True, output_color=space)[::4, ::4].reshape(-1, 3).astype(float)
        for space in (rawpy.ColorSpace.raw, rawpy.ColorSpace.sRGB)
    )
    is_whole = ((srgb > 0) & (srgb < 1)).all(1)
    change: Matrix = np.linalg.lstsq(camera[is_whole], (srgb - camera)[is_whole], rcond=1e-3)[0]
    return np.eye(3) + change.T


def _put_colour(tags: Directory, matrix: Matrix, gains: Matrix) -> None:
    tags.put(dng.COLOUR_MATRICES[0], SIGNED_RATIONAL, *matrix.ravel())
    tags.put(dng.ILLUMINANTS[0], SHORT, dng.D65)
    tags.put(dng.NEUTRAL, RATIONAL, *gains[1] / gains)

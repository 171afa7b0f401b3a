"""Reading DNG files. LibRaw knows neither JPEG XL nor opcodes, and takes a cut-off file for a black one."""

import io
import math
from dataclasses import replace

import numpy as np
import tifffile

from grainless.core.mosaics import Pattern, as_pattern, is_known, tiled
from grainless.core.planes import Pixels
from grainless.core.sensor import rounded_counts
from grainless.core.settings import check_size
from grainless.files import tiff_tags as tiff
from grainless.files.directories import SIGNED_RATIONAL, Directory, Reader
from grainless.files.exif import ORIENTATION
from grainless.files.raw import dng_tags as dng
from grainless.files.raw import libraw, opcodes
from grainless.files.raw.negative import Negative
from grainless.files.raw.refusals import cut_short, ends_beyond, unsupported

_COMPRESSIONS = (dng.UNCOMPRESSED, dng.JPEG, dng.DEFLATE, dng.LOSSY_JPEG, dng.JPEG_XL)
_OTHER_PICTURES = {
    4: "the transparency",
    8: "the depth map",
    32: "the HDR gain map",
    0x10004: "the subject masks",
}


def is_dng(data: bytes) -> bool:
    return (
        data[:4] in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
        and tiff.DNG_VERSION in Reader(data).first().fields
    )


def read_dng(data: bytes, enlargement: int) -> Negative:
    reader = Reader(data)
    first = reader.first()
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        if any(offset >= len(data) for offset in first.numbers(dng.SUB_DIRECTORIES)):
            raise cut_short()
        pages = [page.aspage() for top in file.pages for page in (top, *(top.aspage().pages or ()))]
        page = next(
            (p for p in pages if p.subfiletype == 0 and p.photometric in (dng.MOSAIC, dng.LINEAR)), None
        )
        if page is None or page.compression not in _COMPRESSIONS or page.samplesperpixel not in (1, 3, 4):
            raise unsupported("This kind of DNG")
        check_size(page.imagewidth * page.imagelength, enlargement)
        own = reader.at(page.offset)
        if ends_beyond(own, len(data)):
            raise cut_short()
        pattern = _pattern(own) if page.photometric == dng.MOSAIC else None
        if pattern and not is_known(pattern):
            return libraw.read_negative(data, enlargement)
        stored = np.moveaxis(page.asarray(squeeze=False)[:, 0], 0, -1).reshape(*page.shaped[2:4], -1)
        others = dict.fromkeys(
            _OTHER_PICTURES[p.subfiletype] for p in pages if p.subfiletype in _OTHER_PICTURES
        )
    tags = Directory(first.order)
    tags.fields = {tag: field for tag, field in first.fields.items() if tag in dng.OF_CAMERA}
    tags.fields |= {tag: field for tag, field in own.fields.items() if tag in dng.OF_PICTURE}
    negative = _negative(_in_order(stored, own), pattern, own, tags, int(first.number(ORIENTATION, 1)))
    return replace(negative, unread=(*others, *negative.unread))


def _pattern(own: Directory) -> Pattern:
    rows, columns = map(int, own.numbers(dng.PATTERN_SIZE))
    colours = np.array(own.numbers(dng.PATTERN_COLOURS) or range(3), int)
    cell = colours[np.array(own.numbers(dng.PATTERN), int)].reshape(rows, columns)
    return as_pattern(cell if own.number(dng.PATTERN_LAYOUT, 1) == 1 else -1 - cell)  # else staggered


def _in_order(stored: Pixels, own: Directory) -> Pixels:
    """A mosaic compresses better with each of its colours stored apart."""
    for axis, tag in enumerate((dng.ROW_INTERLEAVE, dng.COLUMN_INTERLEAVE)):
        if (factor := int(own.number(tag, 1))) > 1:
            places = np.argsort(np.arange(stored.shape[axis]) % factor, kind="stable")
            stored = stored.take(np.argsort(places), axis)
    return stored


def _negative(
    stored: Pixels, pattern: Pattern | None, own: Directory, tags: Directory, orientation: int
) -> Negative:
    as_stored, linear, demosaiced = (opcodes.parse(own.data(tag)) for tag in dng.OPCODE_LISTS)
    known = opcodes.OF_SAMPLES + opcodes.OF_SHADING + opcodes.OF_GEOMETRY
    unknown = [code for code in as_stored + linear if code.kind not in known]
    if not all(code.is_optional for code in unknown):
        raise unsupported("A correction that this DNG asks for")
    top, left, bottom, right = map(int, own.numbers(dng.ACTIVE_AREA) or (0, 0, *stored.shape[:2]))
    is_float = stored.dtype.kind == "f"

    light = stored[..., :3].astype(np.float32)
    _run(as_stored, light, 1 if is_float else 65535)
    light = _linearised(light[top:bottom, left:right], own, is_float)
    _run(linear if pattern else linear + demosaiced, light, 1)
    if is_float and (peak := float(light.max())) > 1:  # merged from a bracket, with light beyond white
        light /= peak
        tags.put(dng.BASELINE_EXPOSURE, SIGNED_RATIONAL, tags.number(dng.BASELINE_EXPOSURE) + math.log2(peak))

    staged = [(code, pattern) for code in as_stored + linear] + [(code, None) for code in demosaiced]
    maps = [(code, sites) for code, sites in staged if code.kind in opcodes.OF_SHADING]
    applied = opcodes.OF_SHADING + (() if pattern else opcodes.OF_SAMPLES)
    carried = [code for code in as_stored + linear if code.kind in opcodes.OF_GEOMETRY]
    carried += [code for code in demosaiced if code.kind not in applied]
    height, width, channels = light.shape
    return Negative(
        rounded_counts(light),
        pattern,
        tags,
        orientation,
        opcodes.shading(maps, height, width, 3 if pattern else channels) if maps else None,
        tuple(carried),
        _infrared(stored[top:bottom, left:right, 3:]),
        unread=("an optional correction of an unknown kind",) if unknown else (),
    )


def _infrared(stored: Pixels) -> Pixels | None:
    if not stored.size:
        return None
    if stored.dtype.kind == "f":
        stored = np.rint(stored.clip(0, 1) * np.float32(65535))
    return stored.astype(np.uint16)


def _run(codes: list[opcodes.Opcode], samples: Pixels, white: float) -> None:
    for code in codes:
        if code.kind in opcodes.OF_SAMPLES:
            opcodes.run(code, samples, white)


def _linearised(samples: Pixels, own: Directory, is_float: bool) -> Pixels:
    """With black at 0 and white at 1."""
    height, width, channels = samples.shape
    if table := own.numbers(dng.LINEARISATION):
        samples = np.array(table, np.float32).take(samples.astype(np.int32), mode="clip")
    rows, columns = map(int, own.numbers(dng.BLACK_SIZE) or (1, 1))
    cell = np.array(own.numbers(dng.BLACK) or (0,), np.float32)
    cell = cell.reshape((rows, columns, -1) if len(cell) > 1 else (1, 1, 1))[..., :channels]
    samples -= tiled(cell, height, width) if rows * columns > 1 else cell
    blackest = cell.max((0, 1))
    for tag, shape in ((dng.BLACK_BY_ROW, (height, 1, 1)), (dng.BLACK_BY_COLUMN, (width, 1))):
        if offsets := own.numbers(tag):
            samples -= np.array(offsets, np.float32).reshape(shape)
            blackest = blackest + max(offsets)
    white = own.numbers(dng.WHITE) or (1 if is_float else 2 ** own.number(tiff.BITS) - 1,)
    samples /= np.array(white[:channels], np.float32) - blackest
    return samples

"""A DNG's opcodes: the corrections that its maker asks for, in three lists.

Those that mend or map samples are run as the file is read. Those that undo vignetting become the
sensor's shading. The rest, which move pixels, are carried.
"""

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from grainless.core.mosaics import Pattern, site_colours
from grainless.core.planes import Pixels

WARP, FISHEYE, VIGNETTE, BAD_VALUE, BAD_LIST, TRIM, TABLE, POLYNOMIAL, GAIN_MAP = range(1, 10)
ROW_OFFSETS, COLUMN_OFFSETS, ROW_GAINS, COLUMN_GAINS, WARP_2 = range(10, 15)
OF_SAMPLES = (BAD_VALUE, BAD_LIST, TABLE, POLYNOMIAL, ROW_OFFSETS, COLUMN_OFFSETS, ROW_GAINS, COLUMN_GAINS)
OF_SHADING = (VIGNETTE, GAIN_MAP)
OF_GEOMETRY = (WARP, FISHEYE, TRIM, WARP_2)

_HEAD = struct.Struct(">I4sII")
_AREA = struct.Struct(">8I")
_SHADING_NODES = 97


@dataclass(frozen=True)
class Opcode:
    kind: int
    version: bytes
    flags: int
    body: bytes

    @property
    def is_optional(self) -> bool:
        return bool(self.flags & 1)


def parse(data: bytes | None) -> list[Opcode]:
    opcodes, start = [], 4
    for _ in range(int.from_bytes((data or b"")[:4])):
        assert data
        kind, version, flags, size = _HEAD.unpack_from(data, start)
        start += _HEAD.size + size
        opcodes.append(Opcode(kind, version, flags, data[start - size : start]))
    return opcodes


def packed(opcodes: Sequence[Opcode]) -> bytes:
    parts = (_HEAD.pack(code.kind, code.version, code.flags, len(code.body)) + code.body for code in opcodes)
    return len(opcodes).to_bytes(4) + b"".join(parts)


def run(opcode: Opcode, samples: Pixels, white: float) -> None:
    """One of `OF_SAMPLES`, in place, on floats that run to `white`."""
    if opcode.kind in (BAD_VALUE, BAD_LIST):
        _fill(samples[..., 0], _bad_pixels(opcode, samples[..., 0]))
        return
    part = samples[_area(opcode, *samples.shape[:2])]
    count, start = int.from_bytes(opcode.body[_AREA.size : _AREA.size + 4]), _AREA.size + 4
    if opcode.kind == TABLE:
        table = np.frombuffer(opcode.body, ">u2", count, start) * np.float32(white / 65535)
        part[:] = table.take(np.rint(part * (65535 / white)).astype(np.int32), mode="clip")
    elif opcode.kind == POLYNOMIAL:
        terms = np.frombuffer(opcode.body, ">f8", count + 1, start).astype(np.float32)
        part[:] = np.polyval(terms[::-1], part)
    else:
        values = np.frombuffer(opcode.body, ">f4", count, start)
        by_row = opcode.kind in (ROW_OFFSETS, ROW_GAINS)
        values = values[: len(part), None, None] if by_row else values[: part.shape[1], None]
        if opcode.kind in (ROW_GAINS, COLUMN_GAINS):
            part *= values
        else:
            part += values * white


def shading(
    opcodes: Iterable[tuple[Opcode, Pattern | None]], height: int, width: int, colours: int
) -> Pixels:
    """The product of some of `OF_SHADING`, each with the pattern of the picture that it is meant for."""
    nodes = np.linspace(0, 1, _SHADING_NODES)
    gains = np.ones((len(nodes), len(nodes), colours))
    for opcode, pattern in opcodes:
        if opcode.kind == VIGNETTE:
            *terms, x, y = struct.unpack_from(">7d", opcode.body)
            squares = ((nodes[:, None] - y) * height) ** 2 + ((nodes - x) * width) ** 2
            gains *= np.polyval([*terms[::-1], 1], squares / squares.max())[..., None]
        else:
            gains *= _gain_map(opcode, pattern, nodes, height, width, colours)
    return gains.astype(np.float32)


def _area(opcode: Opcode, height: int, width: int) -> tuple[slice, slice, slice]:
    top, left, bottom, right, plane, planes, down, across = _AREA.unpack_from(opcode.body)
    if bottom <= top or right <= left:
        top, left, bottom, right = 0, 0, height, width
    return slice(top, bottom, down), slice(left, right, across), slice(plane, plane + planes)


def _gain_map(
    opcode: Opcode, pattern: Pattern | None, nodes: Pixels, height: int, width: int, colours: int
) -> Pixels:
    """At the `nodes`, for each colour. The two greens of a Bayer mosaic share their maps' mean."""
    rows, columns, planes = _area(opcode, height, width)
    layout = struct.Struct(">2I4dI")
    tall, wide, down, across, top, left, count = layout.unpack_from(opcode.body, _AREA.size)
    points = np.frombuffer(opcode.body, ">f4", tall * wide * count, _AREA.size + layout.size)

    def weights(origin: float, spacing: float, length: int, span: slice, size: int) -> Pixels:
        places = ((nodes - origin) / (spacing or 1)).clip(0, length - 1)
        is_inside = (nodes * size > span.start - span.step) & (nodes * size < span.stop + span.step)
        near: Pixels = (1 - abs(places[:, None] - np.arange(length))).clip(0) * is_inside[:, None]
        return near

    changes = points.reshape(tall, wide, count).transpose(2, 0, 1) - 1
    changes = weights(top, down, tall, rows, height) @ changes @ weights(left, across, wide, columns, width).T
    shares = np.zeros(colours)
    if pattern:
        sites = site_colours(pattern, len(pattern) * rows.step, len(pattern) * columns.step)
        mapped = sites[rows.start % rows.step :: rows.step, columns.start % columns.step :: columns.step]
        shares = np.bincount(mapped.ravel(), minlength=3) / np.bincount(sites.ravel())
    else:
        shares[planes] = 1
    gains: Pixels = (1 + changes.take(range(colours), 0, mode="clip").transpose(1, 2, 0)) ** shares
    return gains


def _bad_pixels(opcode: Opcode, mosaic: Pixels) -> Pixels:
    if opcode.kind == BAD_VALUE:
        is_bad: Pixels = mosaic == int.from_bytes(opcode.body[:4])
        return is_bad
    _, points, boxes = struct.unpack_from(">3I", opcode.body)
    numbers = np.frombuffer(opcode.body, ">u4", 2 * points + 4 * boxes, 12)
    is_bad = np.zeros(mosaic.shape, bool)
    rows, columns = numbers[: 2 * points].reshape(-1, 2).T
    inside = (rows < mosaic.shape[0]) & (columns < mosaic.shape[1])
    is_bad[rows[inside], columns[inside]] = True
    for top, left, bottom, right in numbers[2 * points :].reshape(-1, 4):
        is_bad[top:bottom, left:right] = True
    return is_bad


def _fill(mosaic: Pixels, is_bad: Pixels) -> None:
    """From the good ones among the four nearest samples of the same colour. These opcodes are for Bayer."""
    rows, columns = np.nonzero(is_bad)
    rows_near, columns_near = rows + np.c_[[-2, 2, 0, 0]], columns + np.c_[[0, 0, -2, 2]]
    inside = (
        (rows_near >= 0)
        & (rows_near < mosaic.shape[0])
        & (columns_near >= 0)
        & (columns_near < mosaic.shape[1])
    )
    near = np.where(inside, rows_near, rows), np.where(inside, columns_near, columns)
    is_good = ~is_bad[near]
    means = (mosaic[near] * is_good).sum(0) / np.maximum(is_good.sum(0), 1)
    mosaic[rows, columns] = np.where(is_good.any(0), means, mosaic[rows, columns])

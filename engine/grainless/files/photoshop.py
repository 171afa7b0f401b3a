"""Photoshop's image resources: the copyright flag, paths, guides, and the wrapping of IPTC records."""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from grainless.files import harmless
from grainless.files.iptc import renewed_iptc
from grainless.files.placement import Placement

PREFIX = b"Photoshop 3.0\0"
_RESOLUTION, _IPTC, _GUIDES = 1005, 1028, 1032
_PATHS = {1025, *range(2000, 2998)}
# Thumbnails, JPEG settings, and copies or digests of blocks that are kept apart.
_STALE = {1030, 1033, 1036, 1039, 1058, 1059, 1060, 1061}
_UNMOVABLE = {1050, 1073, 1074}  # slices, colour samplers and the measurement scale
_PATH_RECORD, _KNOTS, _ONE = 26, (1, 2, 4, 5), 1 << 24


@dataclass(frozen=True)
class Resource:
    number: int
    data: bytes
    name: bytes = b""


def parse_resources(data: bytes | None) -> tuple[bytes | None, tuple[Resource, ...]]:
    """The IPTC records, which may be all that `data` holds, and the other resources."""
    if not data or data[0] == 0x1C:
        return data and renewed_iptc(data), ()
    found = list(_resources(data.removeprefix(PREFIX)))
    iptc = next((renewed_iptc(resource.data) for resource in found if resource.number == _IPTC), None)
    return iptc, tuple(resource for resource in found if resource.number not in {_IPTC, *_STALE})


def _resources(data: bytes) -> Iterator[Resource]:
    position = 0
    while data.startswith(b"8BIM", position) and position + 12 <= len(data):
        number, letters = struct.unpack_from(">HB", data, position + 4)
        start = position + 10 + (letters + 2) // 2 * 2
        size = int.from_bytes(data[start - 4 : start])
        yield Resource(number, data[start : start + size], data[position + 7 : position + 7 + letters])
        position = start + size + size % 2


def resource_bytes(iptc: bytes | None, resources: Iterable[Resource] = ()) -> bytes:
    def even(data: bytes) -> bytes:
        return data + bytes(len(data) % 2)

    return b"".join(
        even(struct.pack(">4sHB", b"8BIM", each.number, len(each.name)) + each.name)
        + even(len(each.data).to_bytes(4) + each.data)
        for each in ([Resource(_IPTC, iptc), *resources] if iptc else resources)
    )


def renewed_resources(
    resources: Iterable[Resource], placement: Placement, keep_location: bool, lost: list[str]
) -> tuple[Resource, ...]:
    kept = []
    for resource in resources:
        if not (keep_location or resource.number in harmless.PHOTOSHOP_RESOURCES):
            continue
        if not placement.is_changed:
            kept.append(resource)
        elif resource.number in _UNMOVABLE:
            lost.append("Photoshop's slices and measurements")
        else:
            kept.append(replace(resource, data=_moved(resource, placement)))
    return tuple(kept)


def _moved(resource: Resource, placement: Placement) -> bytes:
    data = bytearray(resource.data)
    if resource.number in _PATHS:
        for record in range(0, len(data) - _PATH_RECORD + 1, _PATH_RECORD):
            if int.from_bytes(data[record : record + 2]) in _KNOTS:
                for start in range(record + 2, record + _PATH_RECORD, 8):
                    y, x = struct.unpack_from(">ii", data, start)
                    moved = placement.point(x / _ONE, y / _ONE)[::-1]
                    struct.pack_into(">ii", data, start, *(_whole(value * _ONE) for value in moved))
    elif resource.number == _RESOLUTION and len(data) == 16:
        for start, value in zip((0, 8), placement.lengths(*struct.unpack(">I4xI4x", data)), strict=True):
            struct.pack_into(">I", data, start, _whole(value))
    elif resource.number == _GUIDES:
        for start in range(16, len(data) - 4, 5):
            place, is_level = struct.unpack_from(">i?", data, start)  # in 32nds of a pixel
            is_level ^= placement.swaps_sides
            line = placement.pixel(place / 32, place / 32)[is_level]
            struct.pack_into(">i?", data, start, _whole(32 * line), is_level)
    return bytes(data)


def _whole(value: float) -> int:
    """As 32 signed bits can hold it."""
    return max(-(2**31), min(round(value), 2**31 - 1))

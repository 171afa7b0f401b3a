"""IPTC-IIM records."""

import struct
from collections.abc import Iterator

from grainless.files import harmless

_PREVIEW = {(2, 200), (2, 201), (2, 202)}


def renewed_iptc(records: bytes, keep_location: bool = True) -> bytes:
    """Less any preview and any padding."""
    return b"".join(
        whole
        for name, value, whole in _datasets(records)
        if name not in _PREVIEW
        and (keep_location or (name in harmless.IPTC and harmless.is_plain_caption(value)))
    )


def _datasets(records: bytes) -> Iterator[tuple[tuple[int, int], bytes, bytes]]:
    position = 0
    while position + 5 <= len(records) and records[position] == 0x1C:
        record, number, size = struct.unpack_from(">BBH", records, position + 1)
        start = position + 5
        if size & 0x8000:  # the low bits say how many bytes hold the real size
            start, size = start + (size & 0x7FFF), int.from_bytes(records[start : start + (size & 0x7FFF)])
        yield (record, number), records[start : start + size], records[position : start + size]
        position = start + size

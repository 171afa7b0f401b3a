"""IPTC-IIM records, and the Photoshop resource that carries them in JPEG and PNG."""

import struct

_PHOTOSHOP = b"Photoshop 3.0\0"
_RESOURCE = b"8BIM\x04\x04"
_LOCATION = {(2, number) for number in (26, 27, 90, 92, 95, 100, 101)}
_PREVIEW = {(2, number) for number in (200, 201, 202)}


def unwrap_iptc(data: bytes | None) -> bytes | None:
    """The records in `data`, whether they are bare or among Photoshop's resources."""
    if not data or data[0] == 0x1C:
        return data and renewed_iptc(data, keep_location=True)  # less any padding
    data, position = data.removeprefix(_PHOTOSHOP), 0
    while data[position : position + 4] == b"8BIM" and position + 12 <= len(data):
        size_at = position + 6 + (data[position + 6] + 2) // 2 * 2
        size = int.from_bytes(data[size_at : size_at + 4])
        if data.startswith(_RESOURCE, position):
            return data[size_at + 4 : size_at + 4 + size]
        position = size_at + 4 + size + size % 2
    return None


def as_resource(records: bytes) -> bytes:
    return _RESOURCE + struct.pack(">HI", 0, len(records)) + records + bytes(len(records) % 2)


def as_jpeg_segments(records: bytes) -> bytes:
    resource, most = as_resource(records), 65000
    parts = (_PHOTOSHOP + resource[start : start + most] for start in range(0, len(resource), most))
    return b"".join(b"\xff\xed" + (len(part) + 2).to_bytes(2) + part for part in parts)


def renewed_iptc(records: bytes, keep_location: bool) -> bytes:
    unwanted = _PREVIEW if keep_location else _PREVIEW | _LOCATION
    kept, position = b"", 0
    while position + 5 <= len(records) and records[position] == 0x1C:
        record, number, size = struct.unpack_from(">BBH", records, position + 1)
        start = position + 5
        if size & 0x8000:  # the low bits say how many bytes hold the real size
            start, size = start + (size & 0x7FFF), int.from_bytes(records[start : start + (size & 0x7FFF)])
        if (record, number) not in unwanted:
            kept += records[position : start + size]
        position = start + size
    return kept

"""Stating an AVIF's primaries and transfer, which libvips cannot be told."""

import struct

from grainless.files.containers import Part, boxes

_SRGB = f"1{1:08b}{13:08b}"  # in AV1's sequence header: that a description follows, then what libheif writes
_BT601, _FULL_RANGE = 6, 0x80


def with_code_points(coded: bytes, primaries: int, transfer: int) -> bytes:
    """`coded` is libvips's own output: one colour item, the first, with no colour property."""
    data = bytearray(coded)

    def inside(parent: Part, skip: int = 0) -> dict[bytes, Part]:
        return {box.kind: box for box in boxes(coded, parent.start + skip, parent.end)}

    top = {box.kind: box for box in boxes(coded)}
    meta = inside(top[b"meta"], skip=4)
    properties = inside(meta[b"iprp"])
    container, associations = properties[b"ipco"], properties[b"ipma"]
    box = struct.pack(">I8s3HB", 19, b"colrnclx", primaries, transfer, _BT601, _FULL_RANGE)
    number = 1 + len(list(boxes(coded, container.start, container.end)))

    def add(position: int, size: int, amount: int) -> None:
        data[position : position + size] = (
            int.from_bytes(coded[position : position + size]) + amount
        ).to_bytes(size)

    _set_in_sequence_header(data, top[b"mdat"].start, f"1{primaries:08b}{transfer:08b}")
    position = meta[b"iloc"].start + 8
    for _ in range(int.from_bytes(coded[position - 2 : position])):  # an item, a reference, a base, extents
        add(position + 4, 4, len(box) + 1)
        position += 10 + 8 * int.from_bytes(coded[position + 8 : position + 10])
    growths = ((top[b"meta"], 20), (meta[b"iprp"], 20), (container, len(box)), (associations, 1))
    for part, growth in growths:
        add(part.start - 8, 4, growth)
    count = associations.start + 10  # of the first item's properties
    add(count, 1, 1)
    data.insert(count + 1 + coded[count], number)
    data[container.end : container.end] = box
    return bytes(data)


def _set_in_sequence_header(data: bytearray, start: int, description: str) -> None:
    """So that the stream agrees with its container."""
    start = data.index(b"\x12\x00\x0a", start) + 4
    size = data[start - 1]
    before, found, after = f"{int.from_bytes(data[start : start + size]):0{8 * size}b}".rpartition(_SRGB)
    if found:
        data[start : start + size] = int(before + description + after, 2).to_bytes(size)

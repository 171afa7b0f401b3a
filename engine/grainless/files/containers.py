"""The parts that JPEG, PNG, WebP and ISO media files are made of. No pixels are decoded here."""

import mmap
import re
from collections.abc import Iterator
from dataclasses import dataclass

Data = bytes | mmap.mmap

START_OF_SCAN, END_OF_IMAGE = b"\xda", b"\xd9"
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")  # any that has a length, or the end


@dataclass(frozen=True)
class Part:
    kind: bytes
    start: int
    """Of its body."""
    end: int

    @property
    def marker(self) -> int:
        """Where a JPEG segment begins."""
        return self.start - (2 if self.kind == END_OF_IMAGE else 4)

    def body(self, data: Data) -> bytes:
        return data[self.start : self.end]


def jpeg_segments(data: Data) -> Iterator[Part]:
    """Up to and with the first picture's end marker. A segment's kind is its marker's second byte."""
    position = 2
    while marker := _MARKER.search(data, position):
        kind, start = marker[0][1:], marker.end()
        if kind == END_OF_IMAGE:
            yield Part(kind, start, start)
            return
        position = start + max(2, int.from_bytes(data[start : start + 2]))
        yield Part(kind, start + 2, position)


def jpeg_header(data: Data) -> Iterator[Part]:
    """The segments before the first scan."""
    for part in jpeg_segments(data):
        if part.kind == START_OF_SCAN:
            return
        yield part


def jpeg_segment(kind: bytes, body: bytes) -> bytes:
    return b"\xff" + kind + (len(body) + 2).to_bytes(2) + body


def png_chunks(data: Data) -> Iterator[Part]:
    position = 8
    while position + 12 <= len(data) and (kind := data[position + 4 : position + 8]) != b"IEND":
        end = position + 8 + int.from_bytes(data[position : position + 4])
        yield Part(kind, position + 8, end)
        position = end + 4


def riff_chunks(data: Data) -> Iterator[Part]:
    position = 12
    while position + 8 <= len(data):
        size = int.from_bytes(data[position + 4 : position + 8], "little")
        yield Part(data[position : position + 4], position + 8, position + 8 + size)
        position += 8 + size + size % 2


def boxes(data: Data, position: int = 0, limit: int | None = None) -> Iterator[Part]:
    """The outermost boxes of a HEIF or JPEG XL file, or of a stretch of one."""
    while position + 8 <= (limit or len(data)):
        size, start = int.from_bytes(data[position : position + 4]), position + 8
        if size == 1:
            size, start = int.from_bytes(data[start : start + 8]), start + 8
        end = max(start, position + size) if size else len(data)
        yield Part(data[position + 4 : position + 8], start, end)
        position = end

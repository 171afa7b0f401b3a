"""TIFF directories, which both EXIF blocks and TIFF files are made of.

Values stay as the bytes that they were. Pillow converts them, which changes some and breaks
MakerNotes, and libvips does not carry EXIF in a TIFF at all.
"""

import mmap
import struct
from dataclasses import dataclass, field
from fractions import Fraction

BYTE, ASCII, SHORT, LONG, RATIONAL, UNDEFINED, SIGNED_RATIONAL, DOUBLE = 1, 2, 3, 4, 5, 7, 10, 12
EXIF, GPS, INTEROPERABILITY = 34665, 34853, 40965

_CODES = dict(
    zip(
        (*range(1, 14), 16, 17, 18, 129),
        ["B", "B", "H", "I", "2I", "b", "B", "h", "i", "2i", "f", "d", "I", "Q", "q", "Q", "B"],
        strict=True,
    )
)


@dataclass(frozen=True)
class Field:
    type: int
    count: int
    data: bytes
    pinned_at: int | None = None
    """Where `data` already lies in the file being written."""


@dataclass
class Directory:
    order: str
    """"<" or ">", as for `struct`."""
    fields: dict[int, Field] = field(default_factory=dict)
    children: dict[int, "Directory"] = field(default_factory=dict)

    def numbers(self, tag: int) -> tuple[float, ...]:
        if (found := self.fields.get(tag)) is None:
            return ()
        values = struct.iter_unpack(self.order + _CODES[found.type], found.data)
        return tuple(value[0] if len(value) == 1 else value[0] / (value[1] or 1) for value in values)

    def number(self, tag: int, default: float = 0) -> float:
        return next(iter(self.numbers(tag)), default)

    def data(self, tag: int) -> bytes | None:
        return self.fields[tag].data if tag in self.fields else None

    def put(self, tag: int, type: int, *values: float) -> None:
        layout = struct.Struct(self.order + _CODES[type])
        if type in (RATIONAL, SIGNED_RATIONAL):
            fractions = (
                Fraction(value).limit_denominator(max(1, int(2**31 / (1 + abs(value))))) for value in values
            )
            data = b"".join(layout.pack(min(f.numerator, 2**32 - 1), f.denominator) for f in fractions)
        else:
            data = b"".join(map(layout.pack, values))
        self.fields[tag] = Field(type, len(values), data)

    def copy(self, tag: int, source: "Directory") -> None:
        """Take a field from a directory of either byte order."""
        found = source.fields[tag]
        values = struct.iter_unpack(source.order + _CODES[found.type], found.data)
        data = b"".join(struct.pack(self.order + _CODES[found.type], *value) for value in values)
        self.fields[tag] = Field(found.type, found.count, data)

    def put_bytes(self, tag: int, type: int, data: bytes) -> None:
        size = struct.calcsize("<" + _CODES[type])
        data += bytes(-len(data) % size)
        self.fields[tag] = Field(type, len(data) // size, data)


class Reader:
    """Reads the directories in `data`, classic or BigTIFF. Raises `struct.error` on nonsense."""

    def __init__(self, data: bytes | bytearray | mmap.mmap) -> None:
        self._data = data
        self.order = "<" if data[:2] == b"II" else ">"
        big = struct.unpack_from(self.order + "H", data, 2)[0] == 43
        self._count = struct.Struct(self.order + ("Q" if big else "H"))
        self._pointer = struct.Struct(self.order + ("Q" if big else "I"))
        self._entry = struct.Struct(self.order + ("HHQ8s" if big else "HHI4s"))
        self.spans: list[tuple[int, int]] = []
        """The start and length of all that has been read."""
        self.offsets: dict[int, int] = {}
        """By tag, where the first value too long for its entry was found."""
        self.is_cut_short = False
        """Whether `chain` was led to a directory that the data ends before."""

    def first(self) -> Directory:
        return self.at(self._pointer.unpack_from(self._data, self._pointer.size)[0])

    def at(self, offset: int) -> Directory:
        return self._read(offset, (EXIF, GPS))[0]

    def chain(self) -> list[Directory]:
        """The top directories: a TIFF's pages, or EXIF's main one and its thumbnail's."""
        found: dict[int, Directory] = {}
        offset = self._pointer.unpack_from(self._data, self._pointer.size)[0]
        while offset and offset not in found:
            try:
                found[offset], offset = self._read(offset, (EXIF, GPS))
            except struct.error:
                if not found:
                    raise
                # A careless writer's last link is rubbish, which seldom points so near.
                self.is_cut_short = offset < 4 * len(self._data)
                break
        return list(found.values())

    def _read(self, start: int, child_tags: tuple[int, ...]) -> tuple[Directory, int]:
        directory, data = Directory(self.order), self._data
        first = start + self._count.size
        end = first + self._count.unpack_from(data, start)[0] * self._entry.size
        for position in range(first, end, self._entry.size):
            tag, type, count, value = self._entry.unpack_from(data, position)
            size = count * struct.calcsize("<" + _CODES.get(type, "0B"))
            if size > len(value):
                (offset,) = self._pointer.unpack(value)
                if offset + size > len(data):
                    continue
                value = bytes(data[offset : offset + size])
                self.spans.append((offset, size))
                self.offsets.setdefault(tag, offset)
            if size:
                directory.fields[tag] = Field(type, count, value[:size])
        self.spans.append((start, end + self._pointer.size - start))
        for tag in (EXIF, GPS, INTEROPERABILITY):
            offset = int(directory.number(tag))
            directory.fields.pop(tag, None)
            if tag in child_tags and 0 < offset < len(data):
                try:
                    directory.children[tag], _ = self._read(offset, (INTEROPERABILITY,) * (tag == EXIF))
                except struct.error:  # a broken branch costs that branch alone
                    continue
        following = data[end : end + self._pointer.size].ljust(self._pointer.size, b"\0")
        return directory, self._pointer.unpack(following)[0]


def header(order: str) -> bytearray:
    return bytearray(b"II*\0" if order == "<" else b"MM\0*") + bytes(4)


def append_chain(file: bytearray, directories: list[Directory]) -> None:
    """Add `directories` to a classic TIFF, and make them its only ones."""
    link = 4
    for directory in directories:
        start = _append(file, directory)
        struct.pack_into(directory.order + "I", file, link, start)
        link = len(file) - 4


def _append(file: bytearray, directory: Directory) -> int:
    def place(data: bytes) -> int:
        file.extend(bytes(len(file) % 2) + data)
        return len(file) - len(data)

    order = directory.order
    entries = {
        tag: struct.pack(order + "HHII", tag, LONG, 1, _append(file, child))
        for tag, child in directory.children.items()
    }
    for tag, found in directory.fields.items():
        value = found.data
        if len(value) > 4:
            value = struct.pack(order + "I", found.pinned_at or place(value))
        entries[tag] = struct.pack(order + "HHI4s", tag, found.type, found.count, value)
    table = b"".join(entries[tag] for tag in sorted(entries))
    return place(struct.pack(order + "H", len(entries)) + table + bytes(4))

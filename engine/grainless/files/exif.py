"""EXIF: keeping what describes the photo, and renewing what describes the file."""

import copy
import math
import struct
from collections.abc import Collection
from dataclasses import dataclass, replace

from grainless.files import harmless
from grainless.files.directories import (
    EXIF,
    LONG,
    RATIONAL,
    SHORT,
    Directory,
    Reader,
    append_chain,
    header,
)
from grainless.files.placement import Placement

PREFIX = b"Exif\0\0"
MAKE, MODEL, ORIENTATION = 271, 272, 274
X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT = 282, 283, 296
_MAKER_NOTE = 37500
_PIXEL_SIZES = (40962, 40963)
_FOCAL_PLANE_RESOLUTIONS = (41486, 41487)
_SUBJECT_POSITIONS = (37396, 41492)
_FURTHEST_MAKER_NOTE = 1 << 20

# Tags that say how one file stores its pixels, or that hold what `Metadata` keeps apart. MetaMorph's and
# Zeiss's point to places in the old file. The three that are spared are ImageJ's and GDAL's.
_STORAGE = {
    *range(254, 269), 273, *range(277, 282), 284, *range(288, 294), 301, 317, *range(320, 348),
    *range(512, 531), 532, 700, 32995, 32996, 32997, 32998, 33421, 33422, 33723, 34377, 34675,
    33628, 33629, 33630, 33631, 34412, 37724, 50341, *range(50674, 53000),
} - {50838, 50839, 50844}  # fmt: skip


@dataclass(frozen=True)
class Exif:
    main: Directory
    ground: bytes
    """The start of the original block, blank but for the MakerNote and what no directory names.

    A MakerNote points to its own parts by their places in the block, so it has to stay put.
    """

    @property
    def is_from_camera(self) -> bool:
        return MAKE in self.main.fields or MODEL in self.main.fields

    @property
    def dpi(self) -> tuple[float, float] | None:
        factor = {2: 1, 3: 2.54}.get(int(self.main.number(RESOLUTION_UNIT, 2)))
        across = self.main.number(X_RESOLUTION)
        down = self.main.number(Y_RESOLUTION, across)
        return (across * factor, down * factor) if factor and across > 0 and down > 0 else None

    @property
    def orientation(self) -> int:
        return int(self.main.number(ORIENTATION, 1))

    @property
    def has_maker_note(self) -> bool:
        return EXIF in self.main.children and _MAKER_NOTE in self.main.children[EXIF].fields

    def to_bytes(self) -> bytes:
        block = bytearray(self.ground)
        append_chain(block, [self.main])
        return bytes(block)

    def renewed(self, placement: Placement, dpi: tuple[float, float] | None) -> "Exif":
        main = copy.deepcopy(self.main)
        details = main.children.get(EXIF, Directory(main.order))
        if ORIENTATION in main.fields:
            main.put(ORIENTATION, SHORT, 1)
        for tag, size in zip(_PIXEL_SIZES, placement.size, strict=True):
            if tag in details.fields:
                details.put(tag, LONG, size)
        if placement.is_changed:
            _scale_resolution(main, (X_RESOLUTION, Y_RESOLUTION), placement)
            _scale_resolution(details, _FOCAL_PLANE_RESOLUTIONS, placement)
            _move_subject(details, placement)
        renewed = replace(self, main=main)
        if dpi and not (renewed.dpi and all(map(math.isclose, renewed.dpi, dpi))):
            put_resolution(main, dpi)
        return renewed

    def without_location(self, also_harmless: Collection[int] = ()) -> "Exif":
        def only(directory: Directory, tags: Collection[int], children: dict[int, Directory]) -> Directory:
            fields = {tag: found for tag, found in directory.fields.items() if tag in tags}
            return Directory(directory.order, fields, children)

        main = only(self.main, {*harmless.EXIF_MAIN, *also_harmless}, {})
        for tag in harmless.EXIF_CAPTIONS:
            if tag not in also_harmless and not harmless.is_plain_caption(main.data(tag) or b""):
                del main.fields[tag]
        if details := self.main.children.get(EXIF):
            inner = {tag: only(d, harmless.EXIF_INTEROPERABILITY, {}) for tag, d in details.children.items()}
            main.children[EXIF] = only(details, harmless.EXIF_DETAILS, inner)
        return Exif(main, bytes(header(main.order)))

    def compacted(self, keep_maker_note: bool = True) -> "Exif":
        """With no ground, so that it can be written anywhere."""
        main = copy.deepcopy(self.main)
        if self.has_maker_note:
            fields = main.children[EXIF].fields
            note = fields.pop(_MAKER_NOTE)
            if keep_maker_note:
                fields[_MAKER_NOTE] = replace(note, pinned_at=None)
        return Exif(main, bytes(header(main.order)))


def _scale_resolution(directory: Directory, tags: tuple[int, int], placement: Placement) -> None:
    """In whatever unit it has: a microscope's is named elsewhere."""
    across, down = map(directory.number, tags)
    if 0 < across < math.inf and 0 < down < math.inf:
        for tag, value in zip(tags, placement.lengths(across, down), strict=True):
            directory.put(tag, RATIONAL, value)


def _move_subject(details: Directory, placement: Placement) -> None:
    """A point, then perhaps a diameter or two sides."""
    for tag in _SUBJECT_POSITIONS:
        numbers = details.numbers(tag)
        details.fields.pop(tag, None)
        if 2 <= len(numbers) <= 4:
            x, y, *sides = numbers
            sizes = placement.lengths(sides[0], sides[-1])[: len(sides)] if sides else ()
            moved = (*placement.pixel(x, y), *sizes)
            if all(0 <= value < 65535 for value in moved):
                details.put(tag, SHORT, *map(round, moved))


def put_resolution(directory: Directory, dpi: tuple[float, float]) -> None:
    directory.put(X_RESOLUTION, RATIONAL, dpi[0])
    directory.put(Y_RESOLUTION, RATIONAL, dpi[1])
    directory.put(RESOLUTION_UNIT, SHORT, 2)


def parse_exif(block: bytes | None) -> Exif | None:
    """From the block in a JPEG or the like. None if there is none that can be read."""
    block = (block or b"").removeprefix(PREFIX).removeprefix(PREFIX)
    try:
        reader = Reader(block)
        main, *thumbnails = reader.chain()
    except (struct.error, ValueError):
        return None
    ground = header(reader.order) + block[8:]
    spans = reader.spans + [
        (int(start), int(length))
        for thumbnail in thumbnails
        for starts, lengths in ((513, 514), (273, 279))
        for start, length in zip(thumbnail.numbers(starts), thumbnail.numbers(lengths), strict=False)
    ]
    for start, length in spans:
        ground[max(8, start) : start + length] = bytes(len(ground[max(8, start) : start + length]))
    return _describing(main, reader, ground[:8] + ground[8:].rstrip(b"\0"))


def exif_of_page(page: Directory, reader: Reader | None) -> Exif:
    """From a page of a TIFF or RAW file. Only the first page has its `reader` given."""
    return _describing(page, reader, header(page.order))


def _describing(directory: Directory, reader: Reader | None, ground: bytearray) -> Exif:
    main = copy.deepcopy(directory)
    main.fields = {tag: found for tag, found in main.fields.items() if tag > 255 and tag not in _STORAGE}
    exif = Exif(main, b"")
    offset = reader.offsets.get(_MAKER_NOTE, 0) if reader else 0
    if not (exif.has_maker_note and 8 <= offset < _FURTHEST_MAKER_NOTE):
        return Exif(main, bytes(ground[:8]))
    fields = main.children[EXIF].fields
    note = fields[_MAKER_NOTE] = replace(fields[_MAKER_NOTE], pinned_at=offset)
    ground = ground.ljust(offset, b"\0")
    ground[offset : offset + len(note.data)] = note.data
    return Exif(main, bytes(ground))

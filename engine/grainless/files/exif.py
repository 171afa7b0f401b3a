"""EXIF: keeping what describes the photo, and renewing what describes the file."""

import copy
import re
import struct
from dataclasses import dataclass, replace

from grainless.files.directories import (
    EXIF,
    GPS,
    LONG,
    RATIONAL,
    SHORT,
    Directory,
    Reader,
    append_chain,
    header,
)

PREFIX = b"Exif\0\0"
MAKE, MODEL, ORIENTATION = 271, 272, 274
X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT = 282, 283, 296
_MAKER_NOTE, _PIXEL_WIDTH, _PIXEL_HEIGHT = 37500, 40962, 40963
_FOCAL_PLANE_RESOLUTIONS = (41486, 41487)
_SUBJECT_POSITIONS = (37396, 41492)
_DESCRIPTION = 270
_GEOTIFF = (33550, 33922, 34264, 34735, 34736, 34737)
_FURTHEST_MAKER_NOTE = 1 << 20

# Tags that say how one file stores its pixels, or that hold what `Metadata` keeps apart.
_STORAGE = {
    *range(254, 269), 273, *range(277, 282), 284, *range(288, 294), 301, 317, *range(320, 348),
    *range(512, 531), 532, 700, 32995, 32996, 32997, 32998, 33421, 33422, 33723, 34377, 34675,
    37724, 50341, *range(50674, 53000),
}  # fmt: skip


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

    def renewed(self, width: int, height: int, dpi: tuple[float, float] | None, enlargement: int) -> "Exif":
        """For an upright picture of this size."""
        main = copy.deepcopy(self.main)
        details = main.children.get(EXIF, Directory(main.order))
        if enlargement > 1 or self.orientation > 1:
            for tag in _SUBJECT_POSITIONS:
                details.fields.pop(tag, None)
        # Scientific programs keep a TIFF's shape in its description.
        description = main.data(_DESCRIPTION) or b""
        is_bare_shape = re.fullmatch(rb'\{"shape": [^:]*\}\0*', description)
        if is_bare_shape or (enlargement > 1 and re.search(rb'^\{"shape":|<OME', description)):
            del main.fields[_DESCRIPTION]
        if ORIENTATION in main.fields:
            main.put(ORIENTATION, SHORT, 1)
        for tag, size in ((_PIXEL_WIDTH, width), (_PIXEL_HEIGHT, height)):
            if tag in details.fields:
                details.put(tag, LONG, size)
        for tag in _FOCAL_PLANE_RESOLUTIONS:
            if enlargement > 1 and details.number(tag) > 0:
                details.put(tag, RATIONAL, details.number(tag) * enlargement)
        if dpi:
            put_resolution(main, dpi)
        return replace(self, main=main)

    def without_location(self) -> "Exif":
        """Some cameras name the place in their MakerNote, so that goes too."""
        bare = self.compacted(keep_maker_note=False)
        bare.main.children.pop(GPS, None)
        for tag in _GEOTIFF:
            bare.main.fields.pop(tag, None)
        return bare

    def compacted(self, keep_maker_note: bool = True) -> "Exif":
        """With no ground, so that it can be written anywhere."""
        main = copy.deepcopy(self.main)
        if self.has_maker_note:
            fields = main.children[EXIF].fields
            note = fields.pop(_MAKER_NOTE)
            if keep_maker_note:
                fields[_MAKER_NOTE] = replace(note, pinned_at=None)
        return Exif(main, bytes(header(main.order)))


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

"""Finding the EXIF in a RAW file, which each maker keeps in its own place."""

from dataclasses import replace

from grainless.files.directories import ASCII, EXIF, GPS, Directory, Reader
from grainless.files.exif import PREFIX, Exif, exif_of_page, parse_exif
from grainless.files.photo import Metadata
from grainless.files.tiff import metadata_of

_HEADER_BYTES = 1 << 18
_LENS_MODEL = 42036


def raw_metadata(data: bytes, lens: str) -> Metadata:
    """`lens` is put where every editor looks for it, unless the camera named one there."""
    metadata = _metadata(data)
    if lens and metadata.exif:
        main = metadata.exif.main
        details = main.children.setdefault(EXIF, Directory(main.order))
        if not (details.data(_LENS_MODEL) or b"").strip(b"\0 "):
            details.put_bytes(_LENS_MODEL, ASCII, lens.encode() + b"\0")
    return metadata


def _metadata(data: bytes) -> Metadata:
    head = data[:_HEADER_BYTES]
    if data[:4] in (b"II*\0", b"MM\0*", b"IIRO", b"IIRS", b"MMOR"):
        reader = Reader(data)
        return metadata_of(reader.first(), reader)
    return Metadata(exif=_of_cr3(head) if data[4:8] == b"ftyp" else _of_preview(head))


def _of_cr3(head: bytes) -> Exif | None:
    """Each directory is in a box of its own."""
    boxes = {tag: head.find(name) for tag, name in ((0, b"CMT1"), (EXIF, b"CMT2"), (GPS, b"CMT4"))}
    found = {tag: Reader(head[start + 4 :]).first() for tag, start in boxes.items() if start > 0}
    main = found.pop(0, None)
    return exif_of_page(replace(main, children=found), None) if main else None


def _of_preview(head: bytes) -> Exif | None:
    start = head.find(PREFIX)
    return (
        parse_exif(head[start : start - 2 + int.from_bytes(head[start - 2 : start])]) if start > 2 else None
    )

"""JPEG files."""

import io
import math
import re
import struct
import threading
from dataclasses import replace

import imagecodecs
import numpy as np
import pyvips
from PIL import Image

from grainless.core.errors import GrainlessError
from grainless.core.planes import Pixels
from grainless.core.settings import check_size
from grainless.files import photoshop
from grainless.files.containers import END_OF_IMAGE, START_OF_SCAN, Part, jpeg_segment, jpeg_segments
from grainless.files.exif import PREFIX, parse_exif
from grainless.files.pages import make_page
from grainless.files.photo import Metadata, Page, Photo
from grainless.files.trailer_writing import with_trailer
from grainless.files.trailers import XMP_PREFIX, read_trailer
from grainless.files.vips import pixels_of

_LONGEST_SEGMENT = 65533
LONGEST_EXIF = _LONGEST_SEGMENT - len(PREFIX)
LONGEST_XMP = _LONGEST_SEGMENT - len(XMP_PREFIX)
_UNREAD_SEGMENTS = {
    "the extended XMP": (b"\xe1", b"http://ns.adobe.com/xmp/extension/"),
    "the thermal data": (b"\xe1", b"FLIR\0"),
    "the content credentials": (b"\xeb", b"JP"),
}
_SEQUENTIAL, _PROGRESSIVE, _LOSSLESS = (b"\xc0", b"\xc1", b"\xc9"), (b"\xc2", b"\xca"), b"\xc3"
_HIERARCHICAL = (b"\xc5", b"\xc6", b"\xc7", b"\xcb", b"\xcd", b"\xce", b"\xcf")
_FRAME_HEADERS = (*_SEQUENTIAL, *_PROGRESSIVE, _LOSSLESS, *_HIERARCHICAL)
_TABLES, _RESTART_INTERVAL, _ADOBE = b"\xdb", b"\xdd", b"\xee"
_RESTART = re.compile(rb"\xff[\xd0-\xd7]")
_MOST_PADDING = 16
_ONE_AT_A_TIME = threading.Lock()  # libvips has one buffer for every thread's warnings
_ZIGZAG = sorted(range(64), key=lambda n: (n // 8 + n % 8, n // 8 if (n // 8 + n % 8) % 2 else n % 8))


def read_jpeg(data: bytes, enlargement: int) -> Photo:
    parts = list(jpeg_segments(data))
    trailer = read_trailer(data, parts[-1].end if parts[-1].kind == END_OF_IMAGE else len(data))
    views = [frame.data for frame in trailer.frames if frame.is_view]
    pictures = [(data, parts), *((view, list(jpeg_segments(view))) for view in views)]
    sizes = (struct.unpack_from(">HH", coded, _frame_header(own).start + 1) for coded, own in pictures)
    check_size(sum(height * width for height, width in sizes), enlargement)
    pages = tuple(_page(*picture) for picture in pictures)
    unread = tuple(name for name, segment in _UNREAD_SEGMENTS.items() if _bodies(data, parts, *segment))
    return Photo(pages, "jpeg", lossless=False, unread=unread, trailer=trailer)


def _frame_header(parts: list[Part]) -> Part:
    (frame, *_) = (part for part in parts if part.kind in _FRAME_HEADERS)
    return frame


def _bodies(data: bytes, parts: list[Part], kind: bytes, prefix: bytes = b"") -> list[bytes]:
    return [
        data[part.start + len(prefix) : part.end]
        for part in parts
        if part.kind == kind and data.startswith(prefix, part.start)
    ]


def _page(data: bytes, parts: list[Part]) -> Page:
    frame = _frame_header(parts)
    if frame.kind in _HIERARCHICAL:
        raise GrainlessError("Hierarchical JPEG is not supported. Convert it to TIFF.")
    bits, stream = data[frame.start], _pixel_stream(data, parts, frame)
    if bits == 8 and frame.kind != _LOSSLESS:
        pixels = _decode(stream, data, parts)
    elif parts[-1].kind == END_OF_IMAGE:
        pixels = np.atleast_3d(imagecodecs.jpeg8_decode(stream))
    else:
        raise EOFError
    declared = (0, 2**bits - 1) if bits != 8 else None
    page = make_page(
        pixels, 8 * pixels.itemsize, _metadata(data, parts), declared=declared, is_cmyk=pixels.shape[2] == 4
    )
    steps = _brightness_steps(_bodies(data, parts, _TABLES), data[frame.start + 8]) if bits == 8 else ()
    return replace(page, picture=replace(page.picture, quantisation=steps))


def _pixel_stream(data: bytes, parts: list[Part], frame: Part) -> bytes:
    """The picture alone, with the harmless slips mended that cameras make, so that a warning means damage."""
    stream: list[bytes | memoryview] = [b"\xff\xd8"]
    for part, following in zip(parts, [*parts[1:], None], strict=True):
        body = part.body(data)
        if part.kind == START_OF_SCAN:
            end = following.marker if following else len(data)
            body = body[:-3] + b"\0\x3f\0" if frame.kind in _SEQUENTIAL else body
            stream += [jpeg_segment(part.kind, body), memoryview(data)[part.end : end]]
        elif part.kind == b"\xe0" and body.startswith(b"JFIF\0"):
            stream.append(jpeg_segment(part.kind, b"JFIF\0\1\1\0\0\1\0\1\0\0"))
        elif (part.kind < b"\xe0" and part.kind != END_OF_IMAGE) or part.kind == _ADOBE:
            stream.append(jpeg_segment(part.kind, body))
    if parts[-1].kind != END_OF_IMAGE and not _has_every_scan(data, parts, frame):
        raise EOFError
    return b"".join([*stream, b"\xff" + END_OF_IMAGE])


def _has_every_scan(data: bytes, parts: list[Part], frame: Part) -> bool:
    """Whether the last bit of every coefficient of every component has been sent."""
    sent = set()
    for scan in _bodies(data, parts, START_OF_SCAN):
        first, last, shifts = scan[-3:] if frame.kind in _PROGRESSIVE else (0, 63, 0)
        if shifts & 0xF == 0:
            sent |= {(component, number) for component in scan[1:-3:2] for number in range(first, last + 1)}
    return len(sent) >= 64 * data[frame.start + 5]


def _decode(stream: bytes, data: bytes, parts: list[Part]) -> Pixels:
    def load(fail_on: str) -> Pixels:
        return pixels_of(pyvips.Image.jpegload_buffer(stream, access="sequential", fail_on=fail_on))

    try:
        with _ONE_AT_A_TIME:
            return load("warning")
    except pyvips.Error as error:
        if _is_only_padded(error.detail, data, parts):
            return load("truncated")
        raise


def _is_only_padded(warning: str, data: bytes, parts: list[Part]) -> bool:
    """Some cameras pad their data. libjpeg gives its first warning alone, so this looks for gaps itself."""
    found = re.search(r"(\d+) extraneous bytes before marker 0x(..)", warning)
    frame = _frame_header(parts)
    if found is None or not _has_every_scan(data, parts, frame):
        return False
    if found[2] == END_OF_IMAGE.hex():
        return True
    intervals, scans = _bodies(data, parts, _RESTART_INTERVAL), [p for p in parts if p.kind == START_OF_SCAN]
    if not intervals or len(scans) > 1:
        return int(found[1]) <= _MOST_PADDING
    height, width = struct.unpack_from(">HH", data, frame.start + 1)
    factors = frame.body(data)[7::3]
    down, across = (
        (max(f & 15 for f in factors), max(f >> 4 for f in factors)) if len(factors) > 1 else (1, 1)
    )
    units = math.ceil(height / 8 / down) * math.ceil(width / 8 / across)
    restarts = len(_RESTART.findall(data, scans[0].end, parts[-1].end))
    return bool((restarts + 1) * int.from_bytes(intervals[-1]) >= units)


def _brightness_steps(segments: list[bytes], number: int) -> tuple[int, ...]:
    tables, position = b"".join(segments), 0
    while position < len(tables):
        is_wide, name = divmod(tables[position], 16)
        table = struct.Struct(">64H" if is_wide else "64B")
        if name == number:
            steps = dict(zip(_ZIGZAG, table.unpack_from(tables, position + 1), strict=True))
            return tuple(steps[place] for place in range(64))
        position += 1 + table.size
    return ()


def _metadata(data: bytes, parts: list[Part]) -> Metadata:
    def first(kind: bytes, prefix: bytes = b"") -> bytes | None:
        return next(iter(_bodies(data, parts, kind, prefix)), None)

    exif = parse_exif(b"".join(_bodies(data, parts, b"\xe1", PREFIX)))
    dpi = exif.dpi if exif else None
    unit, across, down = struct.unpack_from(">2xBHH", (first(b"\xe0", b"JFIF\0") or b"").ljust(7, b"\0"))
    # Cameras write 72 whatever the truth, so any other figure says more.
    if unit in (1, 2) and across and down and dpi in (None, (72, 72)):
        dpi = (across, down) if unit == 1 else (across * 2.54, down * 2.54)
    icc = b"".join(piece[2:] for piece in sorted(_bodies(data, parts, b"\xe2", b"ICC_PROFILE\0")))
    iptc, resources = photoshop.parse_resources(b"".join(_bodies(data, parts, b"\xed", photoshop.PREFIX)))
    comment = b"\n".join(_bodies(data, parts, b"\xfe"))[:_LONGEST_SEGMENT]
    xmp = first(b"\xe1", XMP_PREFIX)
    return Metadata(icc or None, exif, xmp, iptc or None, dpi, comment or None, resources=resources)


def encode_jpeg(photo: Photo, quality: int) -> bytes:
    first, *views = (_encode_page(page, quality) for page in photo.pages)
    return with_trailer(first, photo.trailer, views)


def _encode_page(page: Page, quality: int) -> bytes:
    metadata, pixels = page.metadata, page.picture.pixels
    mode = {1: "L", 3: "RGB", 4: "CMYK"}[pixels.shape[2]]
    image = Image.frombuffer(mode, (pixels.shape[1], pixels.shape[0]), pixels, "raw", mode, 0, 1)
    resources = photoshop.resource_bytes(metadata.iptc, metadata.resources)
    most = _LONGEST_SEGMENT - len(photoshop.PREFIX)
    pieces = (photoshop.PREFIX + resources[start : start + most] for start in range(0, len(resources), most))
    file = io.BytesIO()
    image.save(
        file,
        "JPEG",
        quality=quality,
        subsampling="4:4:4",
        icc_profile=metadata.icc,
        exif=PREFIX + metadata.exif.to_bytes() if metadata.exif else b"",
        xmp=metadata.xmp,
        dpi=tuple(min(dpi, 65535) for dpi in metadata.dpi or (0, 0)),
        comment=metadata.comment,
        extra=b"".join(jpeg_segment(b"\xed", piece) for piece in pieces),
    )
    return file.getvalue()

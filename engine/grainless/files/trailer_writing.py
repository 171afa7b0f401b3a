"""Carrying a JPEG's further frames and its video over to the result."""

import io
import struct
from contextlib import suppress
from dataclasses import replace

import numpy as np
from PIL import Image, JpegImagePlugin

from grainless.files.containers import jpeg_header, jpeg_segment, jpeg_segments
from grainless.files.directories import LONG, UNDEFINED, Directory, append_chain, header
from grainless.files.exif import PREFIX, parse_exif
from grainless.files.placement import Placement
from grainless.files.trailers import ENTRIES, ENTRY, ISO_GAIN_MAP, MPF, XMP_PREFIX, Frame, Trailer
from grainless.files.vips import upright
from grainless.files.xmp import Xmp

_COUNT, _IDS, _TOTAL = 0xB001, 0xB003, 0xB004
_TYPE_BITS = 0xFFFFFF


def renewed_trailer(trailer: Trailer, placement: Placement, keep_location: bool) -> Trailer:
    """A video has places of its own for coordinates, and other appended data may be a map of the pixels."""
    frames = []
    for frame in trailer.frames:
        with suppress(OSError, SyntaxError, ValueError):  # a damaged frame costs that frame alone
            frames.append(_renewed_frame(frame, placement.orientation, keep_location))
    is_kept = keep_location and (trailer.has_video or not placement.is_changed)
    return replace(trailer, frames=tuple(frames), appended=trailer.appended if is_kept else b"")


def _renewed_frame(frame: Frame, orientation: int, keep_location: bool) -> Frame:
    """A gain map or a depth map may have any size, but must lie the same way up as its picture."""
    data, is_turned = frame.data, orientation in range(2, 9)
    if frame.is_view or (keep_location and not is_turned):
        return frame
    kept, coded, position = b"", b"", 2
    for part in jpeg_header(data):
        body = part.body(data)
        if part.kind >= b"\xe0" and part.kind != b"\xee":  # APP14 is part of the coding
            coded, position = coded + data[position : part.marker], part.end
            if body.startswith(PREFIX) and keep_location and (exif := parse_exif(body)):
                size = JpegImagePlugin.JpegImageFile(io.BytesIO(data)).size[:: -1 if orientation > 4 else 1]
                body = PREFIX + exif.renewed(Placement((size[0], size[1]), orientation), None).to_bytes()
            if (body := body if keep_location else _without_location(body)) and len(body) < 65534:
                kept += jpeg_segment(part.kind, body)
    *_, last = jpeg_segments(data)
    coded += data[position : last.end]
    if is_turned:
        pixels = upright(np.atleast_3d(np.array(Image.open(io.BytesIO(data)))), orientation)
        file = io.BytesIO()
        image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
        image.save(file, "JPEG", quality=97, subsampling="4:4:4")
        coded = file.getvalue()[next(jpeg_segments(file.getvalue())).end :]  # after its JFIF segment
    return replace(frame, data=b"\xff\xd8" + kept + coded)


def _without_location(body: bytes) -> bytes:
    if not body.startswith(XMP_PREFIX):
        return body if body.startswith((b"JFIF\0", b"ICC_PROFILE\0", MPF, ISO_GAIN_MAP)) else b""
    try:
        xmp = Xmp(body.removeprefix(XMP_PREFIX))
    except ValueError:
        return b""
    xmp.remove_location()
    return XMP_PREFIX + xmp.to_bytes()


def with_trailer(picture: bytes, trailer: Trailer, views: list[bytes]) -> bytes:
    """`picture` and what follows it. `views` take the place of the frames that are views."""
    if not trailer.frames:
        return picture + trailer.appended
    remaining = iter(views)
    frames = [
        _as_view(next(remaining), frame.data) if frame.is_view else frame.data for frame in trailer.frames
    ]
    old, *others = trailer.index
    index = Directory(old.order, {tag: f for tag, f in old.fields.items() if tag not in (_IDS, _TOTAL)})
    index.put(_COUNT, LONG, 1 + len(frames))
    entry = struct.Struct(old.order + ENTRY)
    position = _end_of_metadata(picture)

    def segments(entries: bytes) -> bytes:
        index.put_bytes(ENTRIES, UNDEFINED, entries)
        block = header(old.order)
        append_chain(block, [index, *others])
        return trailer.gain_map_segments + jpeg_segment(b"\xe2", MPF + block)

    length = len(picture) + len(segments(bytes(entry.size * (1 + len(frames)))))
    # The top bits would say that it has previews.
    attributes = entry.unpack_from(old.fields[ENTRIES].data)[0] & (_TYPE_BITS | 1 << 29)
    entries, offset = (
        entry.pack(attributes, length, 0),
        length - position - len(trailer.gain_map_segments) - 8,
    )
    for frame, data in zip(trailer.frames, frames, strict=True):
        entries += entry.pack(frame.attributes & _TYPE_BITS, len(data), offset)
        offset += len(data)
    return b"".join([picture[:position], segments(entries), picture[position:], *frames, trailer.appended])


def _as_view(picture: bytes, original: bytes) -> bytes:
    """With the original's own Multi-Picture segment, which says from where it looks."""
    bodies = (part.body(original) for part in jpeg_header(original) if part.kind == b"\xe2")
    segments = b"".join(jpeg_segment(b"\xe2", body) for body in bodies if body.startswith(MPF))
    position = _end_of_metadata(picture)
    return picture[:position] + segments + picture[position:]


def _end_of_metadata(picture: bytes) -> int:
    return next(part.marker for part in jpeg_segments(picture) if part.kind < b"\xe0")

"""What follows a JPEG's picture: further frames, which CIPA's Multi-Picture Format lists, and a video."""

import io
import struct
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image, JpegImagePlugin

from grainless.files.containers import jpeg_header, jpeg_segment, jpeg_segments
from grainless.files.directories import LONG, UNDEFINED, Directory, Reader, append_chain, header
from grainless.files.exif import PREFIX, parse_exif
from grainless.files.placement import Placement
from grainless.files.vips import upright
from grainless.files.xmp import Xmp

XMP_PREFIX = b"http://ns.adobe.com/xap/1.0/\0"
_MPF, _ISO_GAIN_MAP = b"MPF\0", b"urn:iso:std:iso:ts:21496"
_GAIN_MAP_SIGNS = (_ISO_GAIN_MAP, b"hdr-gain-map", b"hdrgainmap")
_COUNT, _ENTRIES, _IDS, _TOTAL = 0xB001, 0xB002, 0xB003, 0xB004
_ENTRY = "III4x"  # attributes, length and offset
_PREVIEW, _VIEW = 1, 2  # classes of frame
_TYPE_BITS = 0xFFFFFF
_TRIFLING_BYTES = 4096  # phones append a few flags and times to every photo


@dataclass(frozen=True)
class Frame:
    attributes: int
    data: bytes

    @property
    def is_view(self) -> bool:
        """Whether it is one of several equal views, such as a stereo pair, which are restored as pages."""
        return self.attributes >> 16 & 0xFF == _VIEW

    @property
    def is_gain_map(self) -> bool:
        return any(
            sign in part.body(self.data) for part in jpeg_header(self.data) for sign in _GAIN_MAP_SIGNS
        )


@dataclass(frozen=True)
class Trailer:
    frames: tuple[Frame, ...] = ()
    appended: bytes = b""
    """Whatever else there is. Its parts are found by counting back from the end of the file."""
    index: tuple[Directory, ...] = ()
    """The first picture's Multi-Picture directories."""
    gain_map_segments: bytes = b""
    """Those by which the first picture announces a gain map."""

    @property
    def has_video(self) -> bool:
        return b"ftyp" in self.appended

    @property
    def gain_map_bytes(self) -> int:
        return next((len(frame.data) for frame in self.frames if frame.is_gain_map), 0)

    def contents(self) -> list[str]:
        """In the user's words. Views are left out, being pages."""
        names = [
            "the HDR gain map" if frame.is_gain_map else "the other pictures in the file"
            for frame in self.frames
            if not frame.is_view
        ]
        if self.has_video:
            names.append("the motion photo's video")
        elif len(self.appended) > _TRIFLING_BYTES:
            names.append("the camera's appended data")
        return names


def read_trailer(data: bytes, end: int) -> Trailer:
    """`end` is where the first picture ends. Previews are left out, since they show the old pixels."""
    frames, marks, appended = [], b"", b""
    index: list[Directory] = []
    for part in jpeg_header(data):
        body = part.body(data)
        if part.kind == b"\xe2" and body.startswith(_ISO_GAIN_MAP):
            marks += jpeg_segment(part.kind, body)
        elif part.kind == b"\xe2" and body.startswith(_MPF) and not index:
            try:
                index = Reader(body[4:]).chain()
                _, *entries = struct.iter_unpack(index[0].order + _ENTRY, index[0].data(_ENTRIES) or b"")
            except (struct.error, LookupError, ValueError):
                index, entries = [], []
            for attributes, length, offset in sorted(entries, key=lambda entry: entry[2]):
                start = part.start + 4 + offset
                if end <= start and start + length <= len(data) and data.startswith(b"\xff\xd8", start):
                    appended, end = appended + data[end:start].strip(b"\0\xff"), start + length
                    if attributes >> 16 & 0xFF != _PREVIEW:
                        frames.append(Frame(attributes, data[start:end]))
    appended += data[end:]
    return Trailer(tuple(frames), appended if appended.strip(b"\0\xff") else b"", tuple(index), marks)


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
        return body if body.startswith((b"JFIF\0", b"ICC_PROFILE\0", _MPF, _ISO_GAIN_MAP)) else b""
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
    entry = struct.Struct(old.order + _ENTRY)
    position = _end_of_metadata(picture)

    def segments(entries: bytes) -> bytes:
        index.put_bytes(_ENTRIES, UNDEFINED, entries)
        block = header(old.order)
        append_chain(block, [index, *others])
        return trailer.gain_map_segments + jpeg_segment(b"\xe2", _MPF + block)

    length = len(picture) + len(segments(bytes(entry.size * (1 + len(frames)))))
    # The top bits would say that it has previews.
    attributes = entry.unpack_from(old.fields[_ENTRIES].data)[0] & (_TYPE_BITS | 1 << 29)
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
    segments = b"".join(jpeg_segment(b"\xe2", body) for body in bodies if body.startswith(_MPF))
    position = _end_of_metadata(picture)
    return picture[:position] + segments + picture[position:]


def _end_of_metadata(picture: bytes) -> int:
    return next(part.marker for part in jpeg_segments(picture) if part.kind < b"\xe0")

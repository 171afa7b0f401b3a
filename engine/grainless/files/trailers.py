"""What follows a JPEG's picture: further frames, which CIPA's Multi-Picture Format lists, and a video."""

import struct
from dataclasses import dataclass

from grainless.files.containers import jpeg_header, jpeg_segment
from grainless.files.directories import Directory, Reader

XMP_PREFIX = b"http://ns.adobe.com/xap/1.0/\0"
MPF, ISO_GAIN_MAP = b"MPF\0", b"urn:iso:std:iso:ts:21496"
_GAIN_MAP_SIGNS = (ISO_GAIN_MAP, b"hdr-gain-map", b"hdrgainmap")
ENTRIES = 0xB002
ENTRY = "III4x"  # attributes, length and offset
_PREVIEW, _VIEW = 1, 2  # classes of frame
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
        if part.kind == b"\xe2" and body.startswith(ISO_GAIN_MAP):
            marks += jpeg_segment(part.kind, body)
        elif part.kind == b"\xe2" and body.startswith(MPF) and not index:
            try:
                index = Reader(body[4:]).chain()
                _, *entries = struct.iter_unpack(index[0].order + ENTRY, index[0].data(ENTRIES) or b"")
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

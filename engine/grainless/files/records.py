"""Knowing a result by the record that Grainless left in its XMP. Only the file's metadata is read."""

import hashlib
import mmap
import re
import struct
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from grainless.core.errors import GrainlessError
from grainless.files import containers
from grainless.files.directories import Reader
from grainless.files.formats import format_named_by, kind_of
from grainless.files.paths import reachable
from grainless.files.tiff_tags import XMP

# Other programs write the packet anew, with either kind of quote, or with elements for attributes.
_RECORD = re.compile(rb"grainless:Settings[=>/]")
_SOURCE = re.compile(rb"""grainless:SourceSHA256(?:=["']|>)([0-9a-f]{64})""")


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def is_result(path: Path) -> bool:
    return _RECORD.search(_metadata_of(path)) is not None


def is_result_of(target: Path, source: Path) -> bool:
    """Whether Grainless made `target` from a file with the very bytes that `source` has now."""
    if recorded := _SOURCE.search(_metadata_of(target)):
        with suppress(GrainlessError, OSError):
            kind_of(source)
            return recorded[1].decode() == digest_of(reachable(source).read_bytes())
    return False


def _metadata_of(path: Path) -> bytes:
    """The part of a file that holds any XMP. Empty for one that Grainless cannot have written."""
    with suppress(GrainlessError, OSError, ValueError, struct.error):
        if format_named_by(path):
            kind = kind_of(path)
            with (
                reachable(path).open("rb") as file,
                mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
            ):
                return _xmp_among(data, kind)
    return b""


def _xmp_among(data: mmap.mmap, kind: str) -> bytes:
    if kind in ("tiff", "raw"):
        return Reader(data).first().data(XMP) or b""
    if kind == "jpeg":
        return b"".join(part.body(data) for part in containers.jpeg_header(data) if part.kind == b"\xe1")
    if kind == "png":
        parts = takewhile(lambda part: part.kind != b"IDAT", containers.png_chunks(data))
        return b"".join(part.body(data) for part in parts if part.kind == b"iTXt")
    if kind == "webp":
        return b"".join(part.body(data) for part in containers.riff_chunks(data) if part.kind == b"XMP ")
    return data[:] if kind == "avif" else b""

"""PNG files. Libraries code the pixels; the metadata chunks are copied here, byte for byte."""

import re
import struct
import zlib
from dataclasses import replace

import imagecodecs
import numpy as np
import pyvips

from grainless.core.settings import check_size
from grainless.files import harmless, profiles
from grainless.files.containers import png_chunks
from grainless.files.exif import parse_exif
from grainless.files.pages import make_page
from grainless.files.photo import Metadata, Page, Photo
from grainless.files.photoshop import parse_resources, resource_bytes
from grainless.files.vips import blob, image_of, pixels_of

_XMP = b"XML:com.adobe.xmp"
_RAW_PROFILE = b"Raw profile type "
TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
_COLOUR_CHUNKS = (b"gAMA", b"cHRM", b"sRGB", b"cICP", b"mDCV", b"cLLI")
# ImageMagick's copies of EXIF fields, where they describe the old file.
_STALE_KEYWORD = re.compile(
    rb"exif:(thumbnail|.*(Orientation|Resolution|Dimension|Width|Length|Offset|Subject))"
)
_UNREAD_CHUNKS = {b"acTL": "the animation", b"caBX": "the content credentials", b"gdAT": "the HDR gain map"}
_LONGEST_TEXT = 1 << 26
_INCH = 0.0254


def read_png(data: bytes, enlargement: int) -> Photo:
    width, height, bits, colour_type = struct.unpack_from(">IIBB", data, 16)
    check_size(width * height, enlargement)
    image = pyvips.Image.pngload_buffer(data, access="sequential", fail_on="truncated", unlimited=True)
    pixels = pixels_of(image)
    chunks = [
        (part.kind, part.body(data)) for part in png_chunks(data) if part.kind not in (b"IDAT", b"fdAT")
    ]
    metadata = _metadata(chunks, blob(image, "icc-profile-data"), grey=image.bands < 3)
    bits = bits if colour_type == 0 and image.bands == 1 else 8 * pixels.itemsize
    kinds = {kind for kind, _ in chunks}
    # Significant bits are stored scaled up, so the chunk that counts them declares the full range.
    declared = (0, np.iinfo(pixels.dtype).max) if b"sBIT" in kinds else None
    page = make_page(pixels, bits, metadata, declared=declared)
    return Photo((page,), "png", unread=tuple(name for kind, name in _UNREAD_CHUNKS.items() if kind in kinds))


def _text(kind: bytes, body: bytes) -> bytes:
    """A text chunk's value, from what follows its keyword. Empty if that is broken."""
    compressed = kind == b"zTXt" or (kind == b"iTXt" and body[:1] == b"\1")
    body = body[2:].split(b"\0", 2)[-1] if kind == b"iTXt" else body[kind == b"zTXt" :]
    try:
        return zlib.decompressobj().decompress(body, _LONGEST_TEXT) if compressed else body
    except zlib.error:
        return b""


def _metadata(chunks: list[tuple[bytes, bytes]], icc: bytes | None, grey: bool) -> Metadata:
    blocks: dict[bytes, bytes] = {}
    kept = []
    for kind, body in chunks:
        keyword, _, rest = body.partition(b"\0")
        if kind in TEXT_CHUNKS and keyword == _XMP:
            blocks[b"xmp"] = _text(kind, rest)
        elif kind in TEXT_CHUNKS and keyword.startswith(_RAW_PROFILE):
            digits = b"".join(_text(kind, rest).lstrip().split(b"\n", 2)[-1].split())  # after name and length
            if not len(digits) % 2 and not digits.translate(None, b"0123456789abcdefABCDEF"):
                blocks.setdefault(keyword.removeprefix(_RAW_PROFILE).lower(), bytes.fromhex(digits.decode()))
        elif kind in _COLOUR_CHUNKS or (kind in TEXT_CHUNKS and not _STALE_KEYWORD.match(keyword)):
            kept.append((kind, body))
    by_kind = dict(chunks)
    exif = parse_exif(by_kind.get(b"eXIf") or blocks.get(b"exif") or blocks.get(b"app1"))
    dpi = exif.dpi if exif else None
    if len(physical := by_kind.get(b"pHYs", b"")) == 9 and physical[8] == 1:
        across, down = (_dpi(per_metre) for per_metre in struct.unpack_from(">II", physical))
        dpi = (across, down)
    iptc, resources = parse_resources(blocks.get(b"8bim"))
    iptc = parse_resources(blocks.get(b"iptc"))[0] or iptc
    metadata = Metadata(icc, exif, blocks.get(b"xmp"), iptc, dpi, png_chunks=tuple(kept), resources=resources)
    if len(points := by_kind.get(b"cICP", b"")) == 4 and points[1] in profiles.HDR_TRANSFERS:
        metadata, icc = replace(metadata, code_points=(points[0], points[1])), None  # it outranks a profile
    implied = None if icc else _implied_profile(by_kind, grey)
    return replace(metadata, icc=implied, icc_is_implied=True) if implied else metadata


def is_harmless_chunk(kind: bytes, body: bytes) -> bool:
    """Whether it is known to say nothing of the location."""
    keyword, _, rest = body.partition(b"\0")
    return kind not in TEXT_CHUNKS or (
        keyword in harmless.PNG_KEYWORDS and harmless.is_plain_caption(_text(kind, rest))
    )


def _dpi(per_metre: int) -> float:
    """Whole dots a metre cannot say 300 dpi exactly, so take the whole number that they stand for."""
    whole = round(per_metre * _INCH)
    return whole if round(whole / _INCH) == per_metre else per_metre * _INCH


def _implied_profile(chunks: dict[bytes, bytes], grey: bool) -> bytes | None:
    if len(points := chunks.get(b"cICP", b"")) == 4:
        return profiles.profile_for_code_points(points[0], points[1], grey)
    gamma = int.from_bytes(chunks.get(b"gAMA", b"")[:4]) / 1e5 or 1 / 2.2
    primaries: profiles.Primaries = profiles.SRGB_PRIMARIES
    if len(stated := chunks.get(b"cHRM", b"")) == 32 and all(values := struct.unpack(">8I", stated)):
        primaries = tuple(value / 1e5 for value in values)
    if b"sRGB" in chunks or np.allclose([gamma, *primaries], [1 / 2.2, *profiles.SRGB_PRIMARIES], atol=2e-3):
        return None
    return profiles.build_profile(f"Gamma {1 / gamma:.2f}", primaries, lambda v: v ** (1 / gamma), grey)


def encode_png(page: Page) -> bytes:
    metadata, picture = page.metadata, page.picture
    if page.bits < 8:
        coded = image_of(picture.pixels).pngsave_buffer(bitdepth=page.bits, keep="none")
    else:  # differences between a photo's pixels seldom repeat, so searching for matches only costs time
        pixels = np.ascontiguousarray(picture.pixels)
        coded = imagecodecs.png_encode(pixels, 1, strategy=zlib.Z_RLE, filter=imagecodecs.PNG.FILTER.PAETH)
    chunks = list(metadata.png_chunks)
    if metadata.code_points and all(kind != b"cICP" for kind, _ in chunks):
        chunks.append((b"cICP", bytes([*metadata.code_points, 0, 1])))
    if metadata.icc and not metadata.icc_is_implied:
        chunks.append((b"iCCP", b"ICC profile\0\0" + zlib.compress(metadata.icc)))
    if metadata.dpi:
        per_metre = (min(round(dpi / _INCH), 2**31 - 1) for dpi in metadata.dpi)
        chunks.append((b"pHYs", struct.pack(">IIB", *per_metre, 1)))
    if metadata.exif:
        chunks.append((b"eXIf", metadata.exif.to_bytes()))
    if metadata.xmp:
        chunks.append((b"iTXt", _XMP + bytes(5) + metadata.xmp))
    if metadata.iptc:
        chunks.append(_raw_profile("iptc", resource_bytes(metadata.iptc)))
    if metadata.resources:
        chunks.append(_raw_profile("8bim", resource_bytes(None, metadata.resources)))
    if metadata.comment:
        chunks.append((b"tEXt", b"Comment\0" + metadata.comment.replace(b"\0", b"")))
    written = b"".join(
        len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4) for kind, body in chunks
    )
    # Between the header and the pixels, in place of any resolution that the encoder makes up.
    return b"".join([coded[:33], written, memoryview(coded)[coded.index(b"IDAT", 33) - 4 :]])


def _raw_profile(name: str, data: bytes) -> tuple[bytes, bytes]:
    """ImageMagick's chunk for a block that PNG has no place for."""
    text = f"\n{name}\n{len(data):8d}\n{data.hex(chr(10), -36)}\n".encode()
    return b"zTXt", _RAW_PROFILE + name.encode() + b"\0\0" + zlib.compress(text)

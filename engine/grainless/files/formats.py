"""The file formats, what each can hold, and how a file's own is told from its first bytes."""

import re
import stat
from dataclasses import dataclass
from pathlib import Path

from grainless.core.errors import GrainlessError
from grainless.files.paths import reachable


@dataclass(frozen=True)
class Format:
    label: str
    suffixes: tuple[str, ...]
    signature: bytes
    """A pattern for the first bytes."""
    saved_as: str | None = None
    """For a format that is only read, one that loses nothing of it."""
    bits: int = 8
    longest_side: int = 2**31 - 1
    alpha: bool = True
    cmyk: bool = False
    pages: bool = False
    iptc: bool = True
    """Whether it holds IPTC fields and Photoshop's other resources."""
    quality: int | None = None
    """The default, for a format that can lose detail."""

    @property
    def has_quality(self) -> bool:
        return self.quality is not None


RAW_SUFFIXES = (
    *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".iiq", ".kdc", ".mef"),
    *(".mos", ".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".rwl", ".sr2", ".srf", ".srw"),
)

KINDS = {
    "png": Format("PNG", (".png",), rb"\x89PNG", bits=16),
    "tiff": Format("TIFF", (".tif", ".tiff"), rb"II[*+]\0|MM\0[*+]", bits=64, cmyk=True, pages=True),
    "jpeg": Format(
        "JPEG",
        (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"),
        rb"\xff\xd8\xff",
        longest_side=65500,
        alpha=False,
        cmyk=True,
        quality=97,
    ),
    "webp": Format("WebP", (".webp",), rb"RIFF....WEBP", longest_side=16383, iptc=False, quality=95),
    "avif": Format(
        "AVIF",
        (".avif",),
        rb"....ftyp(....)*avi[fs]",
        bits=12,
        longest_side=16384,
        iptc=False,
        quality=92,
    ),
    "dng": Format("DNG", (".dng",), rb"(?!)", bits=16, alpha=False),  # only its tags tell it from a TIFF
    "heic": Format("HEIC", (".heic", ".heif", ".hif"), rb"....ftyp(....)*(he[iv][cxms]|m[is]f1)", "png"),
    "jxl": Format("JPEG XL", (".jxl",), rb"\xff\x0a|\0\0\0\x0cJXL ", "png"),
    "bmp": Format("BMP", (".bmp",), rb"BM", "png"),
    "gif": Format("GIF", (".gif",), rb"GIF8[79]a", "png"),
    "raw": Format(
        "camera RAW", RAW_SUFFIXES, rb"IIR[OS]|MMOR|IIU\0|FUJIFILM|\0MRM|II\x1a\0|....ftypcrx ", "dng"
    ),
}
"""Every format that opens."""
FORMATS = {name: format for name, format in KINDS.items() if format.saved_as is None}
"""Those that can be written."""
SUFFIXES = tuple(dict.fromkeys(suffix for format in KINDS.values() for suffix in format.suffixes))
"""The endings of the files that a folder is searched for."""
UNSUPPORTED_SUFFIXES = (
    *(".ari", ".bay", ".cin", ".czi", ".dcm", ".dds", ".dpx", ".exr", ".fff", ".fit", ".fits", ".gpr"),
    *(".hdr", ".ico", ".j2k", ".jp2", ".jpf", ".jxr", ".lif", ".nd2", ".pam", ".pbm", ".pcx", ".pdf"),
    *(".pfm", ".pgm", ".pnm", ".ppm", ".psb", ".psd", ".qoi", ".raw", ".svg", ".tga", ".x3f", ".xcf"),
)
"""The endings of pictures that do not open, which are named when a folder holds them."""


def kind_of(path: Path) -> str:
    """A key of `KINDS`."""
    path = reachable(path)
    if not stat.S_ISREG(path.stat().st_mode):  # opening a named pipe would wait for ever
        raise GrainlessError("It is not an ordinary file.")
    try:
        with path.open("rb") as file:
            header = file.read(64)
    except PermissionError as error:
        raise GrainlessError(
            "It may not be read. Close any program that has it open, or allow access to it."
        ) from error
    if not header:
        raise GrainlessError("The file is empty.")
    kind = next((name for name, known in KINDS.items() if re.match(known.signature, header, re.DOTALL)), None)
    if kind in ("tiff", None) and path.suffix.lower() in RAW_SUFFIXES:  # most begin as a TIFF does
        return "raw"
    if kind is None:
        *labels, last = (known.label for known in KINDS.values())
        raise GrainlessError(f"It is not of a supported format: {', '.join(labels)} or {last}.")
    return kind


def default_format(kind: str) -> str:
    """The input's own format, or one that loses nothing where that cannot be written."""
    return KINDS[kind].saved_as or kind


def format_named_by(path: Path) -> str | None:
    return next((name for name, format in FORMATS.items() if path.suffix.lower() in format.suffixes), None)


def suffix_for(source: Path, format: str) -> str:
    """The source's own ending if it suits `format`, or else the usual one."""
    return source.suffix if format_named_by(source) == format else FORMATS[format].suffixes[0]


def names_picture(path: Path) -> bool:
    """Whether its ending is that of a picture, supported or not."""
    return path.suffix.lower() in (*SUFFIXES, *UNSUPPORTED_SUFFIXES)

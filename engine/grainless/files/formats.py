"""The file formats, what each can hold, and how a file's own is told from its first bytes."""

from dataclasses import dataclass
from pathlib import Path

from grainless.core.errors import GrainlessError


@dataclass(frozen=True)
class Format:
    """A format that can be written."""

    label: str
    suffixes: tuple[str, ...]
    bits: int
    longest_side: int
    alpha: bool = True
    cmyk: bool = False
    pages: bool = False
    iptc: bool = True


FORMATS = {
    "png": Format("PNG", (".png",), 16, 2**31 - 1),
    "tiff": Format("TIFF", (".tif", ".tiff"), 64, 2**32 - 1, cmyk=True, pages=True),
    "jpeg": Format("JPEG", (".jpg", ".jpeg", ".jpe", ".jfif"), 8, 65500, alpha=False, cmyk=True),
    "webp": Format("WebP", (".webp",), 8, 16383, iptc=False),
    "avif": Format("AVIF", (".avif",), 12, 16384, iptc=False),
}
_LOSSLESS_STAND_INS = {"heic": "png", "bmp": "png", "raw": "tiff"}

RAW_SUFFIXES = (
    *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".iiq", ".kdc", ".mef"),
    *(".mos", ".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".rwl", ".sr2", ".srf", ".srw"),
)
SUFFIXES = (
    *(suffix for format in FORMATS.values() for suffix in format.suffixes),
    *(".mpo", ".heic", ".heif", ".hif", ".bmp"),
    *RAW_SUFFIXES,
)
"""The endings of the files that a folder is searched for."""

_SIGNATURES = {
    "jpeg": (b"\xff\xd8\xff",),
    "png": (b"\x89PNG",),
    "bmp": (b"BM",),
    "raw": (b"IIRO", b"IIRS", b"MMOR", b"IIU\0", b"FUJIFILM", b"\0MRM", b"II\x1a\0"),
}


def kind_of(path: Path) -> str:
    """A key of `FORMATS`, or "heic", "bmp" or "raw"."""
    with path.open("rb") as file:
        header = file.read(64)
    for kind, signatures in _SIGNATURES.items():
        if header.startswith(signatures):
            return kind
    if header[:4] == b"RIFF" and header[8:12] == b"WEBP":
        return "webp"
    if header[4:8] == b"ftyp":
        brands = header[8 : int.from_bytes(header[:4])]
        if b"crx " in brands:
            return "raw"
        return "avif" if b"avif" in brands or b"avis" in brands else "heic"
    if not header:
        raise GrainlessError("The file is empty.")
    if path.suffix.lower() in RAW_SUFFIXES:  # most RAW files begin as a TIFF does
        return "raw"
    if header.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        return "tiff"
    raise GrainlessError("It is not a JPEG, PNG, TIFF, WebP, AVIF, HEIC, BMP or camera RAW picture.")


def default_format(kind: str) -> str:
    """The input's own format, or one that loses nothing where that cannot be written."""
    return _LOSSLESS_STAND_INS.get(kind, kind)


def format_named_by(path: Path) -> str | None:
    return next((name for name, format in FORMATS.items() if path.suffix.lower() in format.suffixes), None)


def suffix_for(source: Path, format: str) -> str:
    """The source's own ending if it suits `format`, or else the usual one."""
    return source.suffix if format_named_by(source) == format else FORMATS[format].suffixes[0]


def photos_in(folder: Path) -> list[Path]:
    """Every file with a photo's ending in and below `folder`, apart from hidden ones."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not path.is_dir()
    )

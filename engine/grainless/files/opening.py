"""Opening a photo file of any kind."""

from dataclasses import replace
from pathlib import Path

from grainless.core.errors import GrainlessError, about
from grainless.files import bmp, gif, heif, jpeg, png, raw, tiff, webp
from grainless.files.formats import kind_of
from grainless.files.photo import Photo
from grainless.files.records import digest_of

_READERS = {
    "jpeg": jpeg.read_jpeg,
    "png": png.read_png,
    "tiff": tiff.read_tiff,
    "webp": webp.read_webp,
    "avif": heif.read_avif,
    "heic": heif.read_heic,
    "bmp": bmp.read_bmp,
    "gif": gif.read_gif,
    "raw": raw.read_raw,
}


def open_photo(path: Path, enlargement: int = 1) -> Photo:
    """A photo that would be too large after `enlargement` is refused before it is decoded."""
    with about(path):
        kind, data = kind_of(path), path.read_bytes()
        try:
            if kind == "tiff" and tiff.is_dng(data):
                kind = "raw"
            return replace(_READERS[kind](data, enlargement), path=path, digest=digest_of(data))
        except (GrainlessError, MemoryError):
            raise
        except Exception as error:  # each decoder has many ways to report a broken file
            raise GrainlessError(
                f"The {kind.upper()} data is damaged, cut short or of a kind that cannot be read."
            ) from error

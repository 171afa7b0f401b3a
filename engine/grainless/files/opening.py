"""Opening a photo file of any kind."""

import pkgutil
from dataclasses import replace
from pathlib import Path

from grainless.core.errors import GrainlessError, about
from grainless.files.directories import Reader
from grainless.files.formats import KINDS, kind_of
from grainless.files.paths import reachable
from grainless.files.photo import Photo
from grainless.files.records import digest_of
from grainless.files.tiff_tags import DNG_VERSION
from grainless.files.vips import raise_if_out_of_memory

# By name, so that only the codec that a file needs is loaded.
_READERS = {
    "jpeg": "jpeg:read_jpeg",
    "png": "png:read_png",
    "tiff": "tiff:read_tiff",
    "webp": "webp:read_webp",
    "avif": "heif:read_avif",
    "heic": "heif:read_heic",
    "jxl": "jpeg_xl:read_jpeg_xl",
    "bmp": "bmp:read_bmp",
    "gif": "gif:read_gif",
    "raw": "raw.reading:read_raw",
}


def open_photo(path: Path, enlargement: int = 1) -> Photo:
    """A photo that would be too large after `enlargement` is refused before it is decoded."""
    with about(path):
        kind, data = kind_of(path), reachable(path).read_bytes()
        try:
            if kind == "tiff" and DNG_VERSION in Reader(data).first().fields:
                kind = "raw"
            photo: Photo = pkgutil.resolve_name(f"grainless.files.{_READERS[kind]}")(data, enlargement)
            return replace(photo, path=path, digest=digest_of(data))
        except (GrainlessError, MemoryError):
            raise
        except ImportError as error:
            raise GrainlessError(f"Its codec is not installed: {error}.") from error
        except Exception as error:  # each decoder has many ways to report a broken file
            raise_if_out_of_memory(error)
            raise GrainlessError(f"The {KINDS[kind].label} data is damaged or cut short.") from error

"""Saving a photo."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from grainless.core.errors import GrainlessError, about
from grainless.core.export import ExportOptions
from grainless.files import heif, jpeg, png, tiff_writing, webp
from grainless.files.fitting import fit_metadata, fit_pixels
from grainless.files.formats import FORMATS
from grainless.files.originals import Originals
from grainless.files.photo import Photo
from grainless.files.targets import check_target
from grainless.files.writing import write_atomically


def save_photo(
    photo: Photo,
    path: Path,
    export: ExportOptions | None = None,
    *,
    overwrite: bool = False,
    originals: Originals | None = None,
) -> str | None:
    """Write `photo` in the format that `path` names. Returns a sentence on what was lost, if anything."""
    export = export or ExportOptions()
    original = originals or Originals([photo.path] if photo.path else [])
    format = check_target(path, original, overwrite)
    lost = list(photo.unread)
    pages = list(photo.pages if FORMATS[format].pages else photo.pages[:1])
    lost.extend(["every page but the first"] * (len(pages) < len(photo.pages)))
    with about(path), _encoding():
        if format == "dng" and photo.kind != "raw":
            raise GrainlessError("Only a RAW photo can be saved as DNG. Save this one as TIFF.")
        pages = [
            fit_metadata(fit_pixels(page, format, lost), format, export.keep_location, photo.digest, lost)
            for page in pages
        ]
        encoders: dict[str, Callable[[], bytes | bytearray]] = {
            "png": lambda: png.encode_png(pages[0]),
            "tiff": lambda: tiff_writing.encode_tiff(pages),
            "jpeg": lambda: jpeg.encode_jpeg(pages[0]),
            "webp": lambda: webp.encode_webp(pages[0], photo.lossless),
            "avif": lambda: heif.encode_avif(pages[0]),
        }
        data = encoders[format]()
    check_target(path, original, overwrite)  # again, as encoding takes a while
    write_atomically(path, data)
    return f"{path} is saved without {', '.join(dict.fromkeys(lost))}." if lost else None


@contextmanager
def _encoding() -> Iterator[None]:
    try:
        yield
    except (GrainlessError, MemoryError):
        raise
    except Exception as error:  # odd metadata upsets each encoder in its own way
        raise GrainlessError("The photo could not be put into this format. Try PNG or TIFF.") from error

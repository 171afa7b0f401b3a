"""Saving a photo."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from grainless.core.errors import GrainlessError, about
from grainless.core.export import ExportOptions
from grainless.files import heif, jpeg, png, webp
from grainless.files.fitting import fit_pixels
from grainless.files.formats import FORMATS
from grainless.files.originals import Originals
from grainless.files.photo import Photo
from grainless.files.raw.developing import for_8_bits
from grainless.files.renewing import renew_metadata
from grainless.files.targets import check_target
from grainless.files.trailer_writing import renewed_trailer
from grainless.files.trailers import Trailer
from grainless.files.vips import raise_if_out_of_memory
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
    originals = originals or Originals([photo.path] if photo.path else [])
    format = check_target(path, originals, overwrite)
    lost = list(photo.unread)
    with about(path), _encoding():
        if format == "dng" and photo.kind != "raw":
            raise GrainlessError("Only a RAW photo can be saved as DNG. Save this one as TIFF.")
        data = _encode(_fitted(photo, format, export, lost), format, export)
    check_target(path, originals, overwrite)  # again, as encoding takes a while
    write_atomically(path, data)
    return f"{path} is saved without {', '.join(dict.fromkeys(lost))}." if lost else None


def _fitted(photo: Photo, format: str, export: ExportOptions, lost: list[str]) -> Photo:
    keeps_trailer = format == photo.kind == "jpeg"
    pages = photo.pages if FORMATS[format].pages or keeps_trailer else photo.pages[:1]
    if len(pages) < len(photo.pages):
        lost.append("every page but the first")
    if photo.kind == "raw" and format != "dng" and min(export.bits or 16, FORMATS[format].bits) == 8:
        pages = tuple(map(for_8_bits, pages))
    fitted = [fit_pixels(page, format, export, lost) for page in pages]
    trailer = Trailer()
    if keeps_trailer:
        trailer = renewed_trailer(photo.trailer, fitted[0].placement, export.keep_location)
    lost += [name for name in photo.trailer.contents() if name not in trailer.contents()]
    photo = replace(photo, trailer=trailer)
    renewed = (renew_metadata(page, photo, format, export.keep_location, lost) for page in fitted)
    return replace(photo, pages=tuple(renewed))


def _encode(photo: Photo, format: str, export: ExportOptions) -> bytes | bytearray:
    if format == "dng":
        from grainless.files.raw.dng_writing import encode_dng

        return encode_dng(photo.pages[0], export.keep_location)
    if format == "tiff":
        from grainless.files.tiff_writing import encode_tiff  # tifffile takes a while to load

        return encode_tiff(photo.pages)
    if format == "png":
        return png.encode_png(photo.pages[0])
    is_lossless = photo.lossless and export.quality is None
    quality = export.quality or FORMATS[format].quality
    assert quality
    if format == "jpeg":
        return jpeg.encode_jpeg(photo, quality)
    if format == "webp":
        return webp.encode_webp(photo.pages[0], None if is_lossless else quality)
    return heif.encode_avif(photo.pages[0], quality)


@contextmanager
def _encoding() -> Iterator[None]:
    try:
        yield
    except (GrainlessError, MemoryError):
        raise
    except Exception as error:  # odd metadata upsets each encoder in its own way
        raise_if_out_of_memory(error)
        raise GrainlessError("The photo could not be put into this format. Try PNG or TIFF.") from error

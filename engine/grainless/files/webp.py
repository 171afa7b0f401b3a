"""WebP files."""

import io

import pyvips
from PIL import Image

from grainless.core.settings import check_size
from grainless.files.containers import riff_chunks
from grainless.files.exif import parse_exif
from grainless.files.pages import make_page
from grainless.files.photo import Metadata, Page, Photo
from grainless.files.vips import blob, pixels_of


def read_webp(data: bytes, enlargement: int) -> Photo:
    image = pyvips.Image.webpload_buffer(data, fail_on="truncated")
    check_size(image.width * image.height, enlargement)
    exif = parse_exif(blob(image, "exif-data"))
    metadata = Metadata(
        blob(image, "icc-profile-data"), exif, blob(image, "xmp-data"), dpi=exif.dpi if exif else None
    )
    unread = ("the animation",) if (blob(image, "n-pages") or 1) > 1 else ()
    lossless = any(chunk.kind == b"VP8L" for chunk in riff_chunks(data))
    return Photo((make_page(pixels_of(image), 8, metadata),), "webp", lossless=lossless, unread=unread)


def encode_webp(page: Page, quality: int | None) -> bytes:
    """With no `quality`, nothing is lost."""
    metadata, pixels = page.metadata, page.picture.pixels
    file = io.BytesIO()
    Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).save(
        file,
        "WEBP",
        lossless=quality is None,
        quality=quality or 25,  # when lossless, this is effort
        method=2,
        exact=True,
        icc_profile=metadata.icc,
        exif=metadata.exif.to_bytes() if metadata.exif else b"",
        xmp=metadata.xmp or b"",
    )
    return file.getvalue()

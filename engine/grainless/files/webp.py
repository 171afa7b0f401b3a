"""WebP files."""

import io

import pyvips
from PIL import Image

from grainless.core.settings import check_size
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
    unread = ("the animation",) * ((blob(image, "n-pages") or 1) > 1)
    return Photo(
        (make_page(pixels_of(image), 8, metadata),), "webp", lossless=_is_lossless(data), unread=unread
    )


def _is_lossless(data: bytes) -> bool:
    position = 12
    while (kind := data[position : position + 4]) not in (b"VP8L", b"VP8 ", b""):
        size = int.from_bytes(data[position + 4 : position + 8], "little")
        position += 8 + size + size % 2
    return kind == b"VP8L"


def encode_webp(page: Page, lossless: bool) -> bytes:
    metadata, pixels = page.metadata, page.picture.pixels
    file = io.BytesIO()
    Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).save(
        file,
        "WEBP",
        lossless=lossless,
        quality=25 if lossless else 95,  # when lossless, this is effort
        method=2,
        exact=True,
        icc_profile=metadata.icc,
        exif=metadata.exif.to_bytes() if metadata.exif else b"",
        xmp=metadata.xmp or b"",
    )
    return file.getvalue()

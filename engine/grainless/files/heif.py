"""HEIC and AVIF files, which share one container. Only AVIF is written."""

import io
import struct

import numpy as np
import pillow_heif
import pyvips

from grainless.core.planes import Pixels, white_of
from grainless.core.settings import check_size
from grainless.files.exif import PREFIX, parse_exif
from grainless.files.pages import make_page
from grainless.files.photo import Metadata, Page, Photo
from grainless.files.profiles import profile_for_code_points
from grainless.files.vips import blob, image_of, pixels_of

_HEADER_BYTES = 1 << 16


def read_heic(data: bytes, enlargement: int) -> Photo:
    file = pillow_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False)
    check_size(file.size[0] * file.size[1], enlargement)
    info = file.info
    pixels = np.atleast_3d(np.array(file))
    page = _page(data, pixels, info["bit_depth"], info.get("icc_profile"), info.get("exif"), info.get("xmp"))
    extras = {
        "the other pictures in the file": len(file) > 1,
        "the depth map": info.get("depth_images"),
        "the HDR gain map": any("gainmap" in name for name in info.get("aux", ())),
    }
    return Photo((page,), "heic", lossless=False, unread=tuple(name for name in extras if extras[name]))


def read_avif(data: bytes, enlargement: int) -> Photo:
    image = pyvips.Image.heifload_buffer(data, fail_on="truncated", unlimited=True)
    check_size(image.width * image.height, enlargement)
    blocks = (blob(image, name) for name in ("icc-profile-data", "exif-data", "xmp-data"))
    page = _page(data, pixels_of(image), image.get("bits-per-sample"), *blocks)
    has_more = image.get("n-pages") > 1 or data[8:12] == b"avis"
    return Photo((page,), "avif", lossless=False, unread=("the other pictures in the file",) * has_more)


def _page(
    data: bytes, pixels: Pixels, bits: int, icc: bytes | None, block: bytes | None, xmp: bytes | None
) -> Page:
    if bits > 8:  # they arrive shifted up, which would leave white a little grey
        pixels = pixels | (pixels >> bits)
    if not icc and (box := data.find(b"colrnclx", 0, _HEADER_BYTES)) > 0:
        primaries, transfer = struct.unpack_from(">HH", data, box + 8)
        icc = profile_for_code_points(primaries, transfer, grey=pixels.shape[2] < 3)
    exif = parse_exif(block)
    metadata = Metadata(icc or None, exif, xmp, dpi=exif.dpi if exif else None)
    # The container's own rotation has been applied, and EXIF's only repeats it.
    return make_page(pixels, bits, metadata, declared=(0, white_of(pixels.dtype)), turned=True)


def encode_avif(page: Page) -> bytes:
    metadata, image = page.metadata, image_of(page.picture.pixels)
    exif = PREFIX + metadata.exif.to_bytes() if metadata.exif else None
    blocks = {
        "icc": ("icc-profile-data", metadata.icc),
        "exif": ("exif-data", exif),
        "xmp": ("xmp-data", metadata.xmp),
    }
    keep = 0
    for kind, (name, block) in blocks.items():
        if block:
            image.set_type(pyvips.GValue.blob_type, name, block)
            keep |= getattr(pyvips.enums.ForeignKeep, kind.upper())
    across, down = metadata.dpi or (72, 72)
    bits = 8 if page.bits <= 8 else 10 if page.bits <= 10 else 12
    coded: bytes = image.copy(xres=across / 25.4, yres=down / 25.4).heifsave_buffer(
        compression="av1", Q=92, bitdepth=bits, subsample_mode="off", effort=2, keep=keep
    )
    return coded

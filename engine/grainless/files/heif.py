"""HEIC and AVIF files, which share one container. Only AVIF is written."""

import io
import struct
from dataclasses import replace

import numpy as np
import pyvips

from grainless.core.planes import Pixels, white_of
from grainless.core.settings import check_size
from grainless.files.avif_colour import with_code_points
from grainless.files.containers import boxes
from grainless.files.exif import PREFIX, parse_exif
from grainless.files.pages import make_page, straight_alpha
from grainless.files.photo import Metadata, Page, Photo
from grainless.files.profiles import HDR_TRANSFERS, profile_for_code_points
from grainless.files.vips import blob, image_of, pixels_of

_PREMULTIPLIED = b"\0\0\0\x0eprem"  # the reference from a picture to such an alpha


def read_heic(data: bytes, enlargement: int) -> Photo:
    import pillow_heif  # its encoder takes a while to load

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
    unread = (*(name for name in extras if extras[name]), *_other_contents(data))
    return Photo((page,), "heic", lossless=False, unread=unread)


def read_avif(data: bytes, enlargement: int) -> Photo:
    image = pyvips.Image.heifload_buffer(data, fail_on="truncated", unlimited=True)
    check_size(image.width * image.height, enlargement)
    blocks = (blob(image, name) for name in ("icc-profile-data", "exif-data", "xmp-data"))
    page = _page(data, pixels_of(image), image.get("bits-per-sample"), *blocks)
    unread = _other_contents(data)
    if image.get("n-pages") > 1 or data[8:12] == b"avis":
        unread.append("the other pictures in the file")
    return Photo((page,), "avif", lossless=False, unread=tuple(unread))


def _item_descriptions(data: bytes) -> bytes:
    return next((box.body(data) for box in boxes(data) if box.kind == b"meta"), b"")


def _other_contents(data: bytes) -> list[str]:
    names = ["the HDR gain map"] if b"\0tmap" in _item_descriptions(data) else []
    if any(box.kind == b"mpvd" for box in boxes(data)) or b"MotionPhoto_Data" in data:
        names.append("the motion photo's video")
    return names


def _page(
    data: bytes, pixels: Pixels, bits: int, icc: bytes | None, block: bytes | None, xmp: bytes | None
) -> Page:
    descriptions = _item_descriptions(data)
    if bits > 8:  # they arrive shifted up, which would leave white a little grey
        pixels = pixels | (pixels >> bits)
    if pixels.shape[2] in (2, 4) and _PREMULTIPLIED in descriptions:
        pixels = straight_alpha(pixels)
    exif = parse_exif(block)
    metadata = Metadata(icc or None, exif, xmp, dpi=exif.dpi if exif else None)
    if (box := descriptions.find(b"colrnclx")) > 0:
        primaries, transfer = struct.unpack_from(">HH", descriptions, box + 8)
        if transfer in HDR_TRANSFERS or not icc:
            metadata = replace(
                metadata, icc=profile_for_code_points(primaries, transfer, pixels.shape[2] < 3)
            )
        if transfer in HDR_TRANSFERS:
            metadata = replace(metadata, code_points=(primaries, transfer), icc_is_implied=True)
    # The container's own rotation has been applied, and EXIF's only repeats it.
    return make_page(pixels, bits, metadata, declared=(0, white_of(pixels.dtype)), turned=True)


def encode_avif(page: Page, quality: int) -> bytes:
    metadata, image = page.metadata, image_of(page.picture.pixels)
    exif = PREFIX + metadata.exif.to_bytes() if metadata.exif else None
    blocks = {
        "icc": ("icc-profile-data", None if metadata.code_points else metadata.icc),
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
        compression="av1", Q=quality, bitdepth=bits, subsample_mode="off", effort=1, keep=keep
    )
    return with_code_points(coded, *metadata.code_points) if metadata.code_points else coded

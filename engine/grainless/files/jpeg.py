"""JPEG files."""

import io

import pyvips
from PIL import Image, JpegImagePlugin

from grainless.core.settings import check_size
from grainless.files.exif import PREFIX, parse_exif
from grainless.files.iptc import as_jpeg_segments
from grainless.files.pages import make_page
from grainless.files.photo import Metadata, Page, Photo
from grainless.files.vips import pixels_of

LONGEST_EXIF = 65533 - len(PREFIX)
LONGEST_XMP = 65504
_IPTC_RESOURCE = 0x0404


def read_jpeg(data: bytes, enlargement: int) -> Photo:
    header = JpegImagePlugin.JpegImageFile(io.BytesIO(data))  # `Image.open` has a lower pixel limit
    check_size(header.width * header.height, enlargement)
    image = pyvips.Image.jpegload_buffer(data, access="sequential", fail_on="truncated")
    info = header.info
    exif = parse_exif(info.get("exif"))
    dpi = exif.dpi if exif else None
    # Cameras write 72 whatever the truth, so any other figure says more.
    if info.get("jfif_unit") in (1, 2) and all(info["dpi"]) and dpi in (None, (72, 72)):
        dpi = info["dpi"]
    iptc = info.get("photoshop", {}).get(_IPTC_RESOURCE)
    metadata = Metadata(info.get("icc_profile"), exif, info.get("xmp"), iptc, dpi, info.get("comment"))
    segments = [body for _, body in header.applist]
    extras = {
        "the HDR gain map": (b"urn:iso:std:iso:ts:21496", b"hdr-gain-map"),
        "the motion photo's video": (b"MotionPhoto", b"MicroVideo"),
        "the extended XMP": (b"http://ns.adobe.com/xmp/extension/",),
    }
    unread = tuple(name for name, marks in extras.items() if any(m in s for m in marks for s in segments))
    page = make_page(pixels_of(image), 8, metadata, is_cmyk=image.bands == 4)
    return Photo((page,), "jpeg", lossless=False, unread=unread)


def encode_jpeg(page: Page) -> bytes:
    metadata, pixels = page.metadata, page.picture.pixels
    mode = {1: "L", 3: "RGB", 4: "CMYK"}[pixels.shape[2]]
    image = Image.frombuffer(mode, (pixels.shape[1], pixels.shape[0]), pixels, "raw", mode, 0, 1)
    file = io.BytesIO()
    image.save(
        file,
        "JPEG",
        quality=97,
        subsampling="4:4:4",
        icc_profile=metadata.icc,
        exif=PREFIX + metadata.exif.to_bytes() if metadata.exif else b"",
        xmp=metadata.xmp,
        dpi=tuple(min(dpi, 65535) for dpi in metadata.dpi or (0, 0)),
        comment=metadata.comment,
        extra=as_jpeg_segments(metadata.iptc) if metadata.iptc else b"",
    )
    return file.getvalue()

"""Camera RAW files, developed to 16-bit sRGB with the camera's white balance."""

import io
from dataclasses import replace

import numpy as np
import rawpy

from grainless.core.settings import check_size
from grainless.files import profiles
from grainless.files.directories import EXIF, GPS, Reader
from grainless.files.exif import PREFIX, exif_of_page, parse_exif
from grainless.files.pages import make_page
from grainless.files.photo import Metadata, Photo
from grainless.files.tiff import metadata_of

_HEADER_BYTES = 1 << 18


def read_raw(data: bytes, enlargement: int) -> Photo:
    with rawpy.RawPy() as raw:
        raw.open_buffer(io.BytesIO(data))
        check_size(raw.sizes.width * raw.sizes.height, enlargement)
        # By default LibRaw brightens until 1% of the picture is burnt out.
        developed = raw.postprocess(
            output_bps=16, use_camera_wb=True, gamma=(2.4, 12.92), auto_bright_thr=1e-4
        )
    pixels = np.atleast_3d(developed)
    icc = profiles.build_profile(
        "sRGB", profiles.SRGB_PRIMARIES, profiles.srgb_curve, grey=pixels.shape[2] == 1
    )
    return Photo((make_page(pixels, 16, replace(_metadata(data), icc=icc), turned=True),), "raw")


def _metadata(data: bytes) -> Metadata:
    head = data[:_HEADER_BYTES]
    if data[:4] in (b"II*\0", b"MM\0*", b"IIRO", b"IIRS", b"MMOR"):
        reader = Reader(data)
        return metadata_of(reader.chain()[0], reader)
    if data[4:8] == b"ftyp":  # CR3 keeps each directory in a box of its own
        boxes = {tag: head.find(name) for tag, name in ((0, b"CMT1"), (EXIF, b"CMT2"), (GPS, b"CMT4"))}
        found = {tag: Reader(head[start + 4 :]).chain()[0] for tag, start in boxes.items() if start > 0}
        main = found.pop(0, None)
        return Metadata(exif=exif_of_page(replace(main, children=found), None) if main else None)
    start = head.find(PREFIX)  # the rest begin with a JPEG preview, which has the EXIF
    return Metadata(
        exif=parse_exif(head[start : start - 2 + int.from_bytes(head[start - 2 : start])])
        if start > 2
        else None
    )

"""JPEG XL files, which are only read. imagecodecs decodes them too, but without their colour profile."""

import sys

import imagecodecs
import numpy as np
import pyjpegxl

from grainless.core.planes import Pixels
from grainless.core.settings import check_size
from grainless.files import profiles
from grainless.files.containers import boxes
from grainless.files.exif import parse_exif
from grainless.files.jpeg_xl_header import SIGNATURE, read_header
from grainless.files.pages import make_page, straight_alpha
from grainless.files.photo import Metadata, Photo

_SRGB_TO_BT2020 = np.array(
    [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]], "f4"
)

if sys.platform == "win32":
    # Each thread that decodes keeps a pool, and as it ends waits for the pool's threads to end. It then
    # holds a lock of the system's that they need.
    pyjpegxl.set_num_threads(1)


def read_jpeg_xl(data: bytes, enlargement: int) -> Photo:
    facts, header = pyjpegxl.probe(data), read_header(data)
    check_size(facts.width * facts.height, enlargement)
    icc, bits = facts.icc, 32 if header.is_float else min(16, max(8, facts.bits_per_sample))
    dtype = "float32" if header.is_float or header.decodes_to_linear else "uint16" if bits > 8 else "uint8"
    if header.is_animated:  # pyjpegxl would decode every frame, and give the last
        pixels = np.atleast_3d(imagecodecs.jpegxl_decode(data, 0))
    else:
        facts, decoded = pyjpegxl.decode_to_numpy(data, dtype=dtype)  # with any metadata that comes last
        pixels = np.array(decoded)
    if header.is_premultiplied:
        pixels = straight_alpha(pixels)
    if header.decodes_to_linear and not (header.is_float or header.is_animated):
        pixels, icc = _encoded(pixels, bits)
    block = facts.exif or b""
    exif = parse_exif(block[4 + int.from_bytes(block[:4]) :])
    metadata = Metadata(icc, exif, facts.xmp, dpi=exif.dpi if exif else None)
    page = make_page(pixels, bits, metadata, turned=True)
    has_gain_map = not data.startswith(SIGNATURE) and any(box.kind == b"jhgm" for box in boxes(data))
    extras = {"the animation": header.is_animated, "the HDR gain map": has_gain_map}
    return Photo((page,), "jxl", unread=tuple(name for name in extras if extras[name]))


def _encoded(light: Pixels, bits: int) -> tuple[Pixels, bytes | None]:
    """Linear sRGB as integers: in sRGB, or in BT.2020 where the colours go beyond that."""
    icc = None
    colours = light[..., : 3 if light.shape[2] > 2 else 1]
    if colours.shape[2] == 3 and np.mean((colours < -0.02) | (colours > 1.1)) > 0.002:
        colours[...], icc = colours @ _SRGB_TO_BT2020.T, profiles.profile_for_code_points(9, 13, grey=False)
    light.clip(0, 1, out=light)
    colours[...] = np.where(colours < 0.0031308, 12.92 * colours, 1.055 * colours ** (1 / 2.4) - 0.055)
    dtype = np.uint8 if bits == 8 else np.uint16
    return np.rint(light * np.iinfo(dtype).max).astype(dtype), icc

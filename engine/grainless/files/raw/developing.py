"""Finishing a developed RAW picture: what its file asks to be done to its shape."""

import struct
from dataclasses import replace

import numpy as np
import pyvips

from grainless.core.planes import Pixels
from grainless.core.sensor import Sensor
from grainless.files import profiles
from grainless.files.photo import Page
from grainless.files.raw import dng_tags as dng
from grainless.files.raw import opcodes
from grainless.files.raw.negative import RawSensor, as_stored
from grainless.files.vips import image_of, in_srgb, pixels_of, resized, upright


def finished(page: Page, sensor: Sensor | None) -> Page:
    """With the lens's distortion undone, cropped, and with square pixels. It may have been enlarged.

    `sensor` is its original's. A page that was not developed from one is returned as it is.
    """
    if page.picture.sensor or not isinstance(sensor, RawSensor):
        return page
    negative, pixels, layout = sensor.negative, page.picture.pixels, page.layout
    for opcode in negative.opcodes:
        if opcode.kind == opcodes.WARP:
            pixels = upright(_warped(as_stored(pixels, negative.orientation), opcode), negative.orientation)
    pixels = pixels[sensor.crop.enlarged(page.picture.width // sensor.area.width).slices]
    if layout.extra_samples is not None:
        layout = replace(layout, extra_samples=layout.extra_samples[sensor.crop.slices])
    across, down = (negative.tags.numbers(dng.SCALE) or (1, 1))[:: -1 if negative.orientation > 4 else 1]
    if 0 < max(across, down) <= 4 * min(across, down):
        height, width, _ = pixels.shape
        pixels = resized(pixels, round(width * max(1, across / down)), round(height * max(1, down / across)))
    return replace(page, picture=replace(page.picture, pixels=pixels), layout=layout)


def unapplied(sensor: Sensor | None) -> tuple[str, ...]:
    """What a DNG would carry for an editor to do, and a developed picture goes without."""
    if isinstance(sensor, RawSensor) and any(code.kind != opcodes.WARP for code in sensor.negative.opcodes):
        return ("a correction that the DNG asks for",)
    return ()


def for_8_bits(page: Page) -> Page:
    """In sRGB. A wide gamut would band, and the programs that show such files often ignore its profile."""
    if page.picture.colours == 1:
        return page
    pixels = in_srgb(page.picture.pixels, page.metadata.icc, False)
    icc = profiles.build_profile("sRGB", profiles.SRGB_PRIMARIES, profiles.srgb_curve)
    return replace(
        page, picture=replace(page.picture, pixels=pixels), metadata=replace(page.metadata, icc=icc)
    )


def _warped(pixels: Pixels, opcode: opcodes.Opcode) -> Pixels:
    """DNG's WarpRectilinear, which has a polynomial for all the colours or for each."""
    height, width, channels = pixels.shape
    count = int.from_bytes(opcode.body[:4])
    *terms, across, down = struct.unpack_from(f">{6 * count + 2}d", opcode.body, 4)
    centre = [across * width - 0.5, down * height - 0.5]
    reach = float(np.hypot(max(across, 1 - across) * width, max(down, 1 - down) * height))
    offsets = (pyvips.Image.xyz(width, height) - centre) / reach
    x, y = offsets.bandsplit()
    r2, image, warped = x * x + y * y, image_of(pixels), []
    for index, band in enumerate(image.bandsplit() if count == channels else [image]):
        k0, k1, k2, k3, t0, t1 = terms[6 * index : 6 * index + 6]
        source = offsets * (k0 + r2 * (k1 + r2 * (k2 + r2 * k3)))
        if t0 or t1:
            source += (2 * t0 * x * y + t1 * (r2 + 2 * x * x)).bandjoin(
                2 * t1 * x * y + t0 * (r2 + 2 * y * y)
            )
        bicubic = pyvips.Interpolate.new("bicubic")
        warped.append(band.mapim(source * reach + centre, interpolate=bicubic, extend="copy"))
    return pixels_of(warped[0].bandjoin(warped[1:]) if len(warped) > 1 else warped[0])

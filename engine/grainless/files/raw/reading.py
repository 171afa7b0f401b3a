"""Opening a RAW file as a picture that has its sensor."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from grainless.core.picture import Picture
from grainless.core.planes import Pixels
from grainless.core.sensor import BLACK, DEVELOPED_PRIMARIES, WHITE, Sensor
from grainless.core.tiles import Rect, split
from grainless.files import profiles
from grainless.files.photo import Layout, Page, Photo
from grainless.files.raw import libraw
from grainless.files.raw.dng_reading import is_dng, read_dng
from grainless.files.raw.metadata import raw_metadata
from grainless.files.raw.negative import sensor_of
from grainless.files.vips import upright

_TILE = 320  # whose planes stay in the processor's cache


def read_raw(data: bytes, enlargement: int) -> Photo:
    negative = read_dng(data, enlargement) if is_dng(data) else libraw.read_negative(data, enlargement)
    sensor = sensor_of(negative)
    picture = Picture(_plain(sensor), WHITE, BLACK, sensor=sensor)
    icc = profiles.build_profile(
        "Rec. 2020, with the sRGB curve", DEVELOPED_PRIMARIES, profiles.srgb_curve, grey=picture.colours == 1
    )
    infrared = None if negative.infrared is None else upright(negative.infrared, negative.orientation)
    page = Page(
        picture,
        16,
        replace(raw_metadata(data, negative.lens), icc=icc),
        layout=Layout(extra_samples=infrared),
    )
    return Photo((page,), "raw", unread=negative.unread)


def _plain(sensor: Sensor) -> Pixels:
    if sensor.pattern is None and sensor.shading is None:
        return sensor.samples
    pixels = np.empty((sensor.area.height, sensor.area.width, len(sensor.balance)), np.uint16)

    def fill(tile: Rect) -> None:
        for colour, counts in enumerate(sensor.plain(tile)):
            pixels[*tile.slices, colour] = np.rint(counts, out=counts)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fill, split(sensor.area, _TILE)))
    return pixels

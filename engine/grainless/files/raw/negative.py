"""A RAW file of any make, described as a DNG would describe it."""

from dataclasses import dataclass

import numpy as np

from grainless.core.mosaics import Pattern, as_pattern, site_colours
from grainless.core.planes import Pixels, Planes
from grainless.core.sensor import Sensor
from grainless.core.tiles import Rect
from grainless.files.directories import Directory
from grainless.files.raw import dng_tags as dng
from grainless.files.raw.colour import developing_matrix, white_balance
from grainless.files.raw.opcodes import Opcode
from grainless.files.vips import upright


@dataclass(frozen=True, eq=False)
class Negative:
    """All of it lies as the sensor did, however the camera was held."""

    samples: Pixels
    """Counts, as in a `Sensor`."""
    pattern: Pattern | None
    tags: Directory
    """Those that a DNG of the restored picture carries, but for the opcodes."""
    orientation: int
    shading: Pixels | None = None
    """As in a `Sensor`, but with the colours last."""
    opcodes: tuple[Opcode, ...] = ()
    """Those that are still to be run on the demosaiced picture."""
    infrared: Pixels | None = None
    """A film scanner's fourth channel, which shows dust. It is kept as it was stored."""
    lens: str = ""
    """Its name, which some cameras give only in their maker's notes."""
    unread: tuple[str, ...] = ()

    @property
    def crop(self) -> Rect:
        whole = Rect(0, 0, *self.samples.shape[:2])
        left, top = map(round, self.tags.numbers(dng.CROP_ORIGIN) or (0, 0))
        width, height = map(round, self.tags.numbers(dng.CROP_SIZE) or (whole.width, whole.height))
        crop = Rect(top, left, top + height, left + width) & whole
        return crop if crop.area else whole


@dataclass(frozen=True, eq=False, kw_only=True)
class RawSensor(Sensor):
    """The sensor of a picture that came from a file, and so can go back into one."""

    negative: Negative


def sensor_of(negative: Negative) -> RawSensor:
    def turned(pixels: Pixels) -> Pixels:
        return upright(pixels, negative.orientation)

    samples, crop, pattern = turned(negative.samples), negative.crop, negative.pattern
    height, width, channels = negative.samples.shape
    if pattern:
        side = len(pattern)
        corner = site_colours(pattern, side + height % side, side + width % side)
        pattern = as_pattern(turned(corner[..., None])[:side, :side, 0])
    borders = [[0, crop.top, 0], [crop.left, 0, width - crop.right], [0, height - crop.bottom, 0]]
    top, left, right, bottom = turned(np.array(borders, np.uint32)[..., None]).ravel()[1::2].tolist()
    is_grey = channels == 1 and not pattern
    shading: Planes | None = None if negative.shading is None else turned(negative.shading).transpose(2, 0, 1)
    return RawSensor(
        samples,
        pattern,
        (1.0,) if is_grey else white_balance(negative.tags),
        np.ones((1, 1), np.float32) if is_grey else developing_matrix(negative.tags),
        negative.tags.number(dng.BASELINE_EXPOSURE),
        Rect(top, left, samples.shape[0] - bottom, samples.shape[1] - right),
        shading,
        negative=negative,
    )


def as_stored(pixels: Pixels, orientation: int) -> Pixels:
    """Upright `pixels`, turned back."""
    return upright(pixels, {6: 8, 8: 6}.get(orientation, orientation))

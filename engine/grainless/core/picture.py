"""An array of pixels, and what its numbers mean."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grainless.core.errors import GrainlessError
from grainless.core.planes import Pixels, Planes, white_of
from grainless.core.sensor import Sensor
from grainless.core.tiles import Rect

_SAMPLED_SIDE = 256


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: Pixels
    white: float
    black: float = 0.0
    has_alpha: bool = False
    """Whether the last channel is straight alpha."""
    is_cmyk: bool = False
    is_halftone: bool = False
    """Whether it has so few greys that its dots are the picture, and not noise."""
    quantisation: tuple[int, ...] = ()
    """If it was a JPEG, the 64 steps of its brightness, row by row."""
    sensor: Sensor | None = None
    """If it is RAW. Its pixels are then the sensor's counts, plainly demosaiced."""

    @classmethod
    def from_array(cls, pixels: Pixels) -> "Picture":
        """As the library takes it: at its type's full range, with alpha in a 2nd or 4th channel."""
        if not isinstance(pixels, np.ndarray):
            raise GrainlessError(f"The pixels must be a NumPy array, not {type(pixels).__name__}.")
        if pixels.dtype.kind != "f" and pixels.dtype.name not in ("uint8", "uint16"):
            raise GrainlessError(f"The pixels must be uint8, uint16 or float, not {pixels.dtype}.")
        if pixels.ndim not in (2, 3) or pixels.size == 0 or np.atleast_3d(pixels).shape[2] > 4:
            raise GrainlessError(
                f"The pixels must be H×W, or H×W×C with 1 to 4 channels, not {pixels.shape}."
            )
        pixels = np.atleast_3d(pixels)
        picture = cls(pixels, white_of(pixels.dtype), has_alpha=pixels.shape[2] in (2, 4))
        if pixels.dtype.kind == "f" and _is_on_a_larger_scale(picture.sample()):
            raise GrainlessError(
                "The pixels are floats that seem to run from 0 to 255 or more, but 1 stands for white. "
                "Divide them by their white, such as 255, or pass them as uint8 or uint16."
            )
        return picture

    def __post_init__(self) -> None:
        pixels = self.pixels
        if pixels.dtype.kind == "f" and not np.isfinite([pixels.min(), pixels.max()]).all():
            raise GrainlessError("The picture holds values that are NaN or infinite.")

    @property
    def height(self) -> int:
        return int(self.pixels.shape[0])

    @property
    def width(self) -> int:
        return int(self.pixels.shape[1])

    @property
    def area(self) -> Rect:
        return Rect(0, 0, self.height, self.width)

    @property
    def is_shallow(self) -> bool:
        """Whether it has 8 bits, so that half precision is enough for it."""
        return self.pixels.itemsize == 1

    @property
    def colours(self) -> int:
        """How many channels are not alpha."""
        return int(self.pixels.shape[2]) - self.has_alpha

    @property
    def opaque(self) -> float:
        """The alpha value that hides what is behind."""
        return white_of(self.pixels.dtype)

    @property
    def span(self) -> float:
        """The change in value from no light to full light. Ink takes light away."""
        return (self.black - self.white) if self.is_cmyk else (self.white - self.black)

    def light(self, pixels: Pixels) -> Planes:
        """The colour channels of some of this picture's pixels, from 0 for black to 1 for white."""
        planes = pixels[..., : self.colours].transpose(2, 0, 1).astype(np.float32)
        if dark := (self.white if self.is_cmyk else self.black):
            planes -= np.float32(dark)
        planes /= np.float32(self.span)
        return planes

    def bounded_light(self, pixels: Pixels) -> Planes:
        """As `light`, for a network. A hot pixel or a glint far past white would swamp what is near it."""
        light = self.light(pixels)
        if not self._fills_its_type:
            light.clip(*self._light_bounds, out=light)
        return light

    @cached_property
    def limits(self) -> tuple[float, float]:
        """What a result's colours are clipped to: black and white, or any values that lie beyond them."""
        if self._fills_its_type:
            return self.black, self.white
        colours = self.pixels[..., : self.colours]
        return min(self.black, float(colours.min())), max(self.white, float(colours.max()))

    @property
    def _fills_its_type(self) -> bool:
        dtype = self.pixels.dtype
        return dtype.kind == "u" and (self.black, self.white) == (0, white_of(dtype))

    @cached_property
    def _light_bounds(self) -> tuple[float, float]:
        low, high = np.quantile(self.light(self.sample()), [0.05, 0.95])
        return min(-1, 2 * float(low)), max(2, 2 * float(high))

    def sample(self) -> Pixels:
        """The colours of pixels from all over it."""
        down, across = (1 + side // _SAMPLED_SIDE for side in self.pixels.shape[:2])
        return self.pixels[::down, ::across, : self.colours]


def _is_on_a_larger_scale(floats: Pixels) -> bool:
    """An HDR picture runs past 1 too, but most of it is within a few stops of white, in no whole steps."""
    floats = floats.astype(np.float32)
    if floats.max() <= 1:
        return False
    middle, bright = np.quantile(floats, [0.5, 0.9])
    is_whole = (floats == np.rint(floats)).all() and len(np.unique(floats)) >= 8
    return bool(middle > 16 or (bright > 64 and floats.max() < 400) or is_whole)

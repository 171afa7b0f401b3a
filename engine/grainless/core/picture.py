"""An array of pixels, and what its numbers mean."""

from dataclasses import dataclass

import numpy as np

from grainless.core.errors import GrainlessError
from grainless.core.planes import Pixels, Planes, white_of


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: Pixels
    white: float
    black: float = 0.0
    has_alpha: bool = False
    """Whether the last channel is straight alpha."""
    is_cmyk: bool = False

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
        return cls(pixels, white_of(pixels.dtype), has_alpha=pixels.shape[2] in (2, 4))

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

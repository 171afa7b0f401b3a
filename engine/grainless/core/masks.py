"""Masks, which say how much a step acts at each place."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from grainless.core.errors import GrainlessError
from grainless.core.picture import Picture
from grainless.core.planes import Pixels, luma
from grainless.core.steps import Step
from grainless.core.tiles import Rect

Weights = NDArray[np.float32]
"""H×W, from 0 where a step does nothing to 1 where it acts fully."""


class Mask(Protocol):
    """It must not change once it is handed to the pipeline. Any thread may call it."""

    def __hash__(self) -> int: ...

    def weights(self, area: Rect, factor: int = 1) -> Weights | None:
        """For `area` of the photo, before any upscaling, shrunk `factor` times. None is all ones."""


Masks = Mapping[Step, Mask]
NO_MASKS: Masks = MappingProxyType({})


@dataclass(frozen=True, eq=False)
class GreyMask:
    """A picture of the photo's shape. Colour counts by its brightness, and transparency as black."""

    picture: Picture

    @classmethod
    def from_array(cls, pixels: Pixels) -> "GreyMask":
        if isinstance(pixels, np.ndarray) and pixels.dtype == bool:
            return cls(Picture.from_array(pixels * np.uint8(255)))
        try:
            return cls(Picture.from_array(pixels))
        except GrainlessError as error:
            raise GrainlessError(f"The mask cannot be used. {error}") from error

    def fitted_to(self, photo: Picture) -> "GreyMask":
        """That of a RAW picture may be of its default crop, which is what editors show."""
        mask, crop = self.picture, photo.sensor.crop if photo.sensor else photo.area
        if mask.area == photo.area:
            return self
        if mask.area != crop.inside(crop):
            raise GrainlessError(
                f"The mask is {mask.width} × {mask.height}, and the picture {crop.width} × {crop.height}. "
                "They must be the same size."
            )
        borders = (crop.top, photo.height - crop.bottom), (crop.left, photo.width - crop.right), (0, 0)
        return GreyMask(replace(mask, pixels=np.pad(mask.pixels, borders, "edge")))

    def weights(self, area: Rect, factor: int = 1) -> Weights:
        picture = self.picture
        pixels = picture.pixels[::factor, ::factor][area.slices]
        weights: Weights = luma(picture.light(pixels)[:3])[0].clip(0, 1)
        if picture.has_alpha:
            weights *= (pixels[..., picture.colours] / picture.opaque).clip(0, 1)
        return weights

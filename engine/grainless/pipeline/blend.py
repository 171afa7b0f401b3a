"""From what a network would remove to finished pixels, at the user's strengths."""

import numpy as np

from grainless.core.picture import Picture
from grainless.core.planes import LUMA, Pixels
from grainless.core.settings import Strengths


def weighted(removed: Pixels, strengths: Strengths, picture: Picture) -> Pixels:
    """`removed`, which it may change, on the scale of `picture` and at the user's strengths."""
    span = picture.span
    brightness, colour = strengths
    if brightness == colour or removed.shape[2] < 3:
        removed *= np.float32(brightness * span)
        return removed
    matrix = np.eye(removed.shape[2]) * brightness  # black ink is brightness alone
    matrix[:3, :3] = np.eye(3) * colour + LUMA[:, None] * (brightness - colour)
    if picture.sensor:  # whose grey has equal colours only once it is white-balanced
        matrix *= np.divide.outer(picture.sensor.balance, picture.sensor.balance)
    return removed @ (matrix * span).astype(np.float32)


def as_floats(pixels: Pixels) -> Pixels:
    """A copy that can be worked on without rounding."""
    return pixels.astype(np.result_type(pixels.dtype, np.float32))


def rounded_to(picture: Picture, floats: Pixels) -> Pixels:
    """`floats`, which it may change, in the picture's own type."""
    dtype = picture.pixels.dtype
    if dtype.kind != "f":
        colours = floats[..., : picture.colours]
        colours.clip(*picture.limits, out=colours)
        np.rint(floats, out=floats)
    return floats.astype(dtype, copy=False)

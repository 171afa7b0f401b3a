"""From what a network would remove to finished pixels, at the user's strengths. No torch."""

import numpy as np

from grainless.core.picture import Picture
from grainless.core.planes import LUMA, Pixels


def weighted(removed: Pixels, strengths: tuple[float, float], span: float) -> Pixels:
    """`removed` times `span`, with its brightness and its colour each at their own strength."""
    brightness, colour = strengths
    change = removed.astype(np.float32)
    if brightness == colour or removed.shape[2] < 3:
        change *= np.float32(brightness * span)
        return change
    matrix = np.eye(removed.shape[2]) * brightness  # black ink is brightness alone
    matrix[:3, :3] = np.eye(3) * colour + LUMA[:, None] * (brightness - colour)
    return change @ (matrix * span).astype(np.float32)


def blend(picture: Picture, base: Pixels, removed: Pixels, strengths: tuple[float, float]) -> Pixels:
    """`base` less `removed`, in the picture's own type.

    `base` is on the picture's scale, with any alpha. `removed` is light on the 0–1 scale.
    """
    dtype = picture.pixels.dtype
    result = base.astype(np.result_type(dtype, np.float32))
    colours = result[..., : picture.colours]
    colours -= weighted(removed, strengths, picture.span)
    if dtype.kind != "f":
        colours.clip(picture.black, picture.white, out=colours)
        np.rint(result, out=result)
    return result.astype(dtype, copy=False)

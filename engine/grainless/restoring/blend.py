"""From what a network would remove to finished pixels, at the user's strengths. No torch."""

import numpy as np

from grainless.picture import Picture
from grainless.planes import LUMA, Pixels


def blend(picture: Picture, base: Pixels, removed: Pixels, strengths: tuple[float, float]) -> Pixels:
    """`base` less `removed`, in the picture's own type.

    `base` is on the picture's scale, with any alpha. `removed` is light on the 0–1 scale.
    """
    brightness, colour = strengths
    change = removed.astype(np.float32)
    if brightness == colour or picture.colours not in (3, 4):
        change *= np.float32(-brightness * picture.span)
    else:
        matrix = np.eye(picture.colours) * brightness  # black ink is brightness alone
        matrix[:3, :3] = np.eye(3) * colour + LUMA[:, None] * (brightness - colour)
        change = change @ (matrix * -picture.span).astype(np.float32)
    dtype = picture.pixels.dtype
    result = base.astype(np.result_type(dtype, np.float32))
    colours = result[..., : picture.colours]
    colours += change
    if dtype.kind != "f":
        colours.clip(picture.black, picture.white, out=colours)
        np.rint(result, out=result)
    return result.astype(dtype, copy=False)

"""A camera's colour, from the tags of a DNG."""

import numpy as np
from numpy.typing import NDArray

from grainless.core.planes import Planes
from grainless.files.directories import Directory
from grainless.files.raw import dng_tags as dng

Matrix = NDArray[np.float64]

XYZ_TO_SRGB = np.array([[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]])
_REC_2020_TO_XYZ = np.array([[0.63696, 0.14462, 0.16888], [0.26270, 0.67800, 0.05930], [0, 0.02807, 1.06099]])
_DAYLIGHTS = (dng.D65, 1, 4, 9, 10, 20, 22, 23, 11)  # EXIF's light sources, from the nearest to D65


def white_balance(tags: Directory) -> tuple[float, ...]:
    """The gains as shot, or else for daylight."""
    neutral = np.array(tags.numbers(dng.NEUTRAL))
    if len(neutral) != 3 or neutral.min() <= 0:
        x, y = tags.numbers(dng.WHITE_POINT) or (0.3127, 0.329)
        neutral = _xyz_to_camera(tags) @ [x, y, 1 - x - y] * (tags.numbers(dng.ANALOG_BALANCE) or 1)
    return tuple((neutral[1] / neutral).tolist())


def developing_matrix(tags: Directory) -> Planes:
    """From white-balanced camera colour to Rec. 2020, with grey staying grey."""
    to_camera = _xyz_to_camera(tags) @ _REC_2020_TO_XYZ
    return np.linalg.inv(to_camera / to_camera.sum(1, keepdims=True)).astype(np.float32)


def _xyz_to_camera(tags: Directory) -> Matrix:
    """The matrix for daylight if there is one. With none at all, as from some scanners, it is sRGB's."""
    matrices = {
        int(tags.number(illuminant)): np.reshape(values, (-1, 3))[:3]
        for matrix, illuminant in zip(dng.COLOUR_MATRICES, dng.ILLUMINANTS, strict=True)
        if any(values := tags.numbers(matrix))
    }
    return next((matrices[light] for light in (*_DAYLIGHTS, *matrices) if light in matrices), XYZ_TO_SRGB)

"""Pictures as the networks see them: C×H×W float32 planes on the 0–1 scale."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Planes = NDArray[np.float32]
Pixels = NDArray[Any]
"""H×W×C, of uint8, uint16 or a float type."""

LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # BT.601


def white_of(dtype: DTypeLike) -> float:
    """The value that stands for white in pixels of this type."""
    return float(np.iinfo(np.dtype(dtype).name).max) if np.issubdtype(dtype, np.integer) else 1.0


def to_planes(pixels: Pixels) -> Planes:
    planes = pixels.transpose(2, 0, 1).astype(np.float32)
    planes /= np.float32(white_of(pixels.dtype))
    return planes


def to_pixels(planes: Planes, dtype: DTypeLike) -> Pixels:
    """Integer types are rounded and clipped; floats are left as they are."""
    if np.issubdtype(dtype, np.integer):
        planes = planes * np.float32(white_of(dtype))
        np.rint(planes.clip(0, white_of(dtype), out=planes), out=planes)
    return planes.transpose(1, 2, 0).astype(dtype)


def luma(planes: Planes) -> Planes:
    """The brightness, as one plane."""
    return planes if len(planes) == 1 else mix_channels(LUMA[None], planes)


def mix_channels(matrix: NDArray[Any], planes: Planes) -> Planes:
    mixed: Planes = matrix.astype(np.float32) @ planes.reshape(len(planes), -1)
    return mixed.reshape(-1, *planes.shape[1:])

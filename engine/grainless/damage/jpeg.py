"""JPEG damage, made with Pillow's encoder."""

import io

import numpy as np
from numpy.random import Generator
from PIL import Image

from grainless.core.planes import Planes, to_pixels, to_planes
from grainless.core.resampling import resize
from grainless.damage.random_fields import log_uniform


def compress(
    planes: Planes, quality: int, subsampling: str = "4:2:0", offset: tuple[int, int] = (0, 0)
) -> Planes:
    """`offset` moves the block grid, as cropping the picture afterwards would."""
    top, left = offset
    pixels = np.pad(to_pixels(planes, np.uint8), ((top, 0), (left, 0), (0, 0)), mode="edge")
    file = io.BytesIO()
    if len(planes) == 1:
        Image.fromarray(pixels[..., 0]).save(file, "JPEG", quality=quality)
    else:
        Image.fromarray(pixels).save(file, "JPEG", quality=quality, subsampling=subsampling)
    return to_planes(np.atleast_3d(np.asarray(Image.open(file)))[top:, left:])


def compress_somehow(planes: Planes, quality: float, cropped: float, rng: Generator) -> Planes:
    """Compress with a random subsampling, and with the chance `cropped` off the grid."""
    top, left = rng.integers(16, size=2).tolist() if rng.random() < cropped else (0, 0)
    subsampling = str(rng.choice(["4:2:0", "4:2:2", "4:4:4"], p=[0.55, 0.2, 0.25]))
    if subsampling == "4:2:2" and rng.random() < 0.3:  # a portrait, turned upright
        return compress(planes.swapaxes(1, 2), round(quality), subsampling, (top, left)).swapaxes(1, 2)
    return compress(planes, round(quality), subsampling, (top, left))


def compressed_once(clean: Planes, rng: Generator) -> Planes:
    quality = log_uniform(rng, 5, 60) if rng.random() < 0.7 else rng.uniform(20, 95)
    return compress_somehow(clean, quality, 0.15, rng)


def compressed_twice(clean: Planes, rng: Generator) -> Planes:
    """Compressed, then cropped or resized, then compressed again."""
    _, height, width = clean.shape
    zoom = log_uniform(rng, 0.7, 1.6) if rng.random() < 0.5 else 1.0
    first = resize(clean, round(height * zoom), round(width * zoom))
    first = compress_somehow(first, log_uniform(rng, 10, 90), 0.85, rng)
    return compress_somehow(resize(first, height, width), rng.uniform(30, 98), 0.1, rng)

"""Pictures of any size for the benchmarks."""

import numpy as np
from PIL import Image

import grainless_resources
from grainless.core.planes import Pixels


def noisy_photo(megapixels: float) -> Pixels:
    """The bundled sample, mirrored over and over, in 3:2."""
    height = round((megapixels * 1e6 / 1.5) ** 0.5)
    width = round(1.5 * height)
    sample = np.array(Image.open(grainless_resources.SAMPLE))[:height, :width]
    return np.pad(sample, ((0, height - len(sample)), (0, width - sample.shape[1]), (0, 0)), "symmetric")

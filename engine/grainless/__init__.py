"""Grainless removes noise and JPEG damage from photos, and upscales them.

Importing it is instant: NumPy and torch load on the first call.
"""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING

from grainless.core.errors import GrainlessError
from grainless.core.jobs import finish
from grainless.core.settings import ModelName, Settings

if TYPE_CHECKING:
    from grainless.core.planes import Pixels

__all__ = ["GrainlessError", "estimate_noise", "restore"]
__version__ = "0.5.0"


def restore(
    pixels: Pixels,
    *,
    task: str = "denoise",
    model: ModelName | None = None,
    noise: float | None = None,
    scale: int = 2,
    strength: float = 1.0,
    colour_strength: float | None = None,
    device: str = "auto",
) -> Pixels:
    """Return a restored copy of `pixels`, with the same type and channels.

    Args:
        pixels: H×W or H×W×C, of uint8, uint16 or float. Floats run from 0 to 1, and values
            outside are neither clipped nor rescaled. A second or fourth channel is alpha.
        task: "denoise", "deblock" or "upscale".
        model: A model's name, or the path of a weights file. Each task has a default.
        noise: The noise level, as σ on the 0–255 scale. None measures it.
        scale: 2, 3 or 4, for upscaling.
        strength: How much of the model's change to apply, from 0 to 2.
        colour_strength: The same for colour alone. `strength` then stands for brightness.
        device: "auto", "cpu", "cuda" or "mps". Falling back from a GPU gives a warning.

    Raises:
        GrainlessError: For a bad array, setting or model file.
    """
    from grainless.core.picture import Picture
    from grainless.pipeline.restoration import Restoration

    settings = Settings(task, model, noise, scale, strength, colour_strength, device)
    restoration = Restoration(Picture.from_array(pixels), settings, warnings.warn)
    result = finish(restoration.run(settings.strengths)).picture.pixels
    return result[..., 0] if pixels.ndim == 2 else result


def estimate_noise(pixels: Pixels) -> float:
    """The noise level that Auto finds in `pixels`, as σ on the 0–255 scale."""
    from grainless.core.picture import Picture
    from grainless.pipeline.noise_level import measure_noise

    return measure_noise(Picture.from_array(pixels))

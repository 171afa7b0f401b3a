"""Grainless removes noise, JPEG damage and blur from photos, and upscales them.

Importing it is instant: NumPy and torch load on the first call.
"""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING

from grainless.core.errors import GrainlessError
from grainless.core.jobs import finish_on_new_thread

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from grainless.core.jobs import Job
    from grainless.core.planes import Pixels
    from grainless.core.settings import ModelName

__all__ = ["GrainlessError", "estimate_noise", "restore"]
__version__ = "0.5.0"


def restore(
    pixels: Pixels,
    *,
    task: str | Sequence[str] | None = None,
    model: ModelName | Mapping[str, ModelName] | None = None,
    noise: float | str | None = None,
    scale: int | None = None,
    strength: float | Mapping[str, float] = 1.0,
    colour_strength: float | Mapping[str, float] | None = None,
    grain: float = 0.0,
    mask: Pixels | Mapping[str, Pixels] | None = None,
    device: str = "auto",
) -> Pixels:
    """Return a restored copy of `pixels`, with the same type and channels.

    `model`, the strengths and `mask` may each be a mapping from a step's name, to set that step alone.

    Args:
        pixels: H×W or H×W×C, of uint8, uint16 or float. Floats run from 0 to 1, and values
            outside are neither clipped nor rescaled. A second or fourth channel is alpha.
        task: One or several of "denoise", "deblock", "sharpen" and "upscale", which run in that
            order. With no task and no model, Grainless denoises and deblocks as far as the picture needs.
        model: A model's name, or the path of a weights file. With no task, it runs alone.
        noise: The noise level, as σ on the 0–255 scale. None measures it, and "auto+2" adds 2 to that.
        scale: 2, 3 or 4. It turns upscaling on.
        strength: How much of a model's change to apply, from 0 to 2.
        colour_strength: The same for colour alone. `strength` then stands for brightness.
        grain: How much fine grain to put back after denoising, from 0 to 1 of the noise level.
        mask: H×W, of the types above or bool. Where it is black, only upscaling acts.
        device: "auto", "cpu", "cuda" or "mps". Falling back from a GPU gives a warning.

    Raises:
        GrainlessError: For a bad array, setting or model file.
    """
    from grainless.core.masks import GreyMask
    from grainless.core.picture import Picture
    from grainless.pipeline.arguments import by_step, masks_from, settings_from
    from grainless.pipeline.restoration import Restoration

    def work() -> Job[Pixels]:
        picture = Picture.from_array(pixels)
        masks = masks_from([(step, GreyMask.from_array(each)) for step, each in by_step(mask)])
        settings = settings_from(
            warnings.warn,
            task=task,
            models=by_step(model),
            noise=noise,
            scale=scale,
            strengths=by_step(strength),
            colour_strengths=by_step(colour_strength),
            grain=grain,
            device=device,
        )
        restored = yield from Restoration(picture, settings, warnings.warn, masks).run()
        return restored.picture.pixels

    result = finish_on_new_thread(work())
    return result[..., 0] if pixels.ndim == 2 else result


def estimate_noise(pixels: Pixels) -> float:
    """The noise level that Auto finds in `pixels`, as σ on the 0–255 scale."""
    from grainless.core.picture import Picture
    from grainless.pipeline.noise_level import measure_noise

    def work() -> Job[float]:
        yield 0
        return measure_noise(Picture.from_array(pixels))

    return finish_on_new_thread(work())

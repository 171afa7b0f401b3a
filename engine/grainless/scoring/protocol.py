"""Damaging a clean picture as the paper does, and blurring one, which the paper does not."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from grainless.core.errors import GrainlessError
from grainless.core.planes import Planes, luma
from grainless.core.resampling import resize
from grainless.core.settings import MAX_NOISE
from grainless.damage import blur
from grainless.damage.jpeg import compress
from grainless.damage.noise import gaussian

_BLURS: dict[str, Callable[[Generator], Planes]] = {
    "soft": lambda rng: blur.gaussian_kernel(1.3),
    "misfocused": lambda rng: blur.disc_kernel(2.5),
    "shaken": lambda rng: blur.streak_kernel(6, rng.uniform(0, math.pi)),
}
_NOISE_AFTER_BLUR = 1.5


@dataclass(frozen=True)
class Trial:
    damaged: Planes
    clean: Planes


def rounded(planes: Planes) -> Planes:
    """As 8 bits would hold them."""
    result: Planes = np.rint(planes.clip(0, 1) * 255) / 255
    return result


def studio_luma(planes: Planes) -> Planes:
    """Y of BT.601, from 16 to 235. A grey picture is left as it is."""
    return planes if len(planes) == 1 else luma(planes) * np.float32(219 / 255) + np.float32(16 / 255)


def damage(clean: Planes, task: str, amount: float | str, seed: int = 0) -> Trial:
    """`amount` is σ, the JPEG quality, the kind of blur or the scale, by the task. Noise is not clipped."""
    rng = np.random.default_rng(seed)
    if isinstance(amount, str):
        blurred = blur.convolved(clean, _BLURS[amount](rng))
        return Trial(rounded(gaussian(blurred, _NOISE_AFTER_BLUR, rng)), clean)
    if task == "denoise":
        if not 0 <= amount <= MAX_NOISE:
            raise GrainlessError(f"The noise to add must be from 0 to {MAX_NOISE}.")
        return Trial(gaussian(clean, amount, rng), clean)
    if task == "deblock":
        if not 1 <= amount <= 100:
            raise GrainlessError("The JPEG quality must be from 1 to 100.")
        return Trial(compress(clean, int(amount)), clean)
    scale = int(amount)
    height, width = (side // scale for side in clean.shape[1:])
    if min(height, width) < 3:
        raise GrainlessError("The picture is too small to shrink.")
    clean = clean[:, : height * scale, : width * scale]
    return Trial(resize(clean, height, width), clean)

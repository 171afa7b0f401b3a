"""Blur from a soft lens, from misfocus and from a shaken camera."""

import math

import numpy as np
import torch
from numpy.random import Generator
from torch.nn import functional

from grainless.core.planes import Planes
from grainless.damage.random_fields import filtered, log_uniform, smooth_field

_FINE = 8  # points along a pixel's side, at which a kernel's shape is sampled
_GAMMA = 2.2


def gaussian_kernel(sigma: float, stretch: float = 1.0, angle: float = 0.0) -> Planes:
    along, across = _turned(_offsets(math.ceil(3.5 * sigma * max(stretch, 1 / stretch)), 1), angle)
    return _normalised(np.exp(-((along / stretch) ** 2 + (across * stretch) ** 2) / (2 * sigma**2)))


def disc_kernel(radius: float, fine: int = _FINE) -> Planes:
    """With `fine` 1 a pixel is in or out. Otherwise it counts by how much of it the disc covers."""
    offsets = _offsets(math.ceil(radius), fine)
    inside = np.hypot(offsets[:, None], offsets) <= radius
    return _normalised(inside.reshape(-1, fine, len(offsets) // fine, fine).mean((1, 3)))


def streak_kernel(
    length: float, angle: float, bend: float = 0.0, haste: float = 0.0, hardness: float = 1.0
) -> Planes:
    """A path that turns by `bend` radians and is crossed `haste` faster at one end. It moves nothing.

    The greater `hardness`, the more of each of its points falls on the nearest pixel alone.
    """
    times = np.linspace(-0.5, 0.5, _FINE * math.ceil(length))
    path = np.cumsum(np.exp(1j * (angle + bend * times)) * (1 + haste * times)) * length / len(times)
    path -= path.mean()
    offsets = _offsets(math.ceil(np.abs(path).max()), 1)
    down, across = (
        (0.5 + hardness * (0.5 - np.abs(offsets[:, None] - part))).clip(0, 1)
        for part in (path.imag, path.real)
    )
    return _normalised(down @ across.T)


def convolved(planes: Planes, kernel: Planes) -> Planes:
    """`kernel` is a square with an odd side. The picture is mirrored at its edges."""
    reach = len(kernel) // 2
    padded = np.pad(planes, ((0, 0), (reach, reach), (reach, reach)), "reflect")
    response = torch.fft.rfft2(torch.from_numpy(kernel), padded.shape[1:]).numpy()
    return filtered(padded, response)[:, 2 * reach :, 2 * reach :]


def soft(clean: Planes, rng: Generator) -> Planes:
    stretch = log_uniform(rng, 1, 1.35) if rng.random() < 0.3 else 1.0
    kernel = gaussian_kernel(rng.uniform(0.6, 2), stretch, rng.uniform(0, math.pi))
    return _through_lens(clean, kernel, rng)


def misfocused(clean: Planes, rng: Generator) -> Planes:
    kernel = disc_kernel(rng.uniform(1.2, 4.2), _FINE if rng.random() < 0.75 else 1)
    return _through_lens(clean, kernel, rng)


def shaken(clean: Planes, rng: Generator) -> Planes:
    bend, haste = (rng.normal(0, 1.2), rng.uniform(-1.2, 1.2)) if rng.random() < 0.3 else (0, 0)
    hardness = log_uniform(rng, 1, 20) if rng.random() < 0.25 else 1
    kernel = streak_kernel(rng.uniform(2.5, 10), rng.uniform(0, 7), bend, haste, hardness)
    return _through_lens(clean, kernel, rng)


def defocused(clean: Planes, rng: Generator) -> Planes:
    """As a background is that was blurred on purpose: far past any misfocus, or beside a sharp subject."""
    has_subject = rng.random() < 0.4
    radius = log_uniform(rng, 2.5 if has_subject else 5.5, 18)
    kernel = disc_kernel(radius, 2) if rng.random() < 0.6 else gaussian_kernel(radius / 2)
    background = _through_lens(clean, kernel, rng)
    if not has_subject:
        return background
    field = smooth_field(clean.shape[1], clean.shape[2], 64, rng)
    subject: Planes = (40 * (field - np.median(field))).clip(0, 1)
    return background + subject * (clean - background)


def _through_lens(clean: Planes, kernel: Planes, rng: Generator) -> Planes:
    """A lens adds some softness of its own, and blurs light, where an editor blurs the stored values."""
    if rng.random() < 0.25:
        softness = torch.from_numpy(gaussian_kernel(rng.uniform(0.35, 0.8)))[None, None]
        kernel = functional.conv2d(torch.from_numpy(kernel)[None], softness, padding=softness.shape[2] - 1)[
            0
        ].numpy()
    if rng.random() < 0.35:
        result: Planes = convolved(clean**_GAMMA, kernel).clip(0) ** (1 / _GAMMA)
        return result
    return convolved(clean, kernel).clip(0)


def _offsets(reach: int, fine: int) -> Planes:
    """From the middle pixel's centre to `fine` points in each pixel of a row."""
    offsets: Planes = ((np.arange((2 * reach + 1) * fine) + 0.5) / fine - reach - 0.5).astype(np.float32)
    return offsets


def _turned(offsets: Planes, angle: float) -> tuple[Planes, Planes]:
    cosine, sine = math.cos(angle), math.sin(angle)
    return offsets * cosine + offsets[:, None] * sine, offsets[:, None] * cosine - offsets * sine


def _normalised(kernel: Planes) -> Planes:
    result: Planes = (kernel / kernel.sum()).astype(np.float32)
    return result

"""Pictures and models that the tests make for themselves."""

import os

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw

from grainless.core.steps import Step
from grainless.models.file import save_model
from grainless.models.model import Model
from grainless.networks import DnCNN


def why_unreachable(path):
    """In this system's own words."""
    with pytest.raises(OSError) as raised:
        os.stat(path)  # noqa: PTH116
    return raised.value.strerror


def scene(height=96, width=128, seed=0):
    """Soft-edged discs on a gradient, as 8-bit RGB."""
    rng = np.random.default_rng(seed)
    corners = rng.integers(60, 200, (2, 2, 3), np.uint8)
    image = Image.fromarray(corners).resize((2 * width, 2 * height), Image.Resampling.BILINEAR)
    draw = ImageDraw.Draw(image)
    for _ in range(6 + height * width // 4000):
        colour = tuple(rng.integers(40, 150) + rng.integers(0, 70, 3))
        draw.circle((rng.uniform(0, 2 * width), rng.uniform(0, 2 * height)), rng.uniform(8, 50), colour)
    return np.array(image.reduce(2))


def noisy(pixels, sigma=20, seed=0):
    noise = np.random.default_rng(seed).normal(0, sigma, pixels.shape)
    return (pixels + noise).round().clip(0, 255).astype(np.uint8)


def psnr(first, second, white=255):
    return 10 * np.log10(white**2 / max(np.mean((first.astype(float) - second) ** 2), 1e-12))


def write(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def read(path):
    with Image.open(path) as image:
        return np.array(image)


def small_dncnn(channels=1, depth=5, seed=0, **shape):
    torch.manual_seed(seed)
    network = DnCNN(channels, depth, width=16, **shape)
    for name, values in network.named_buffers():
        if "running" in name:
            values += torch.rand(values.shape) / 4
    return network.eval()


def saved(path, network):
    save_model(Model(network, list(Step)), path)
    return path

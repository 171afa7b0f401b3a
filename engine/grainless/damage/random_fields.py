"""Random draws, and random textures of noise, that the kinds of damage share."""

import math

import numpy as np
import torch
from numpy.random import Generator

from grainless.core.planes import Planes
from grainless.core.resampling import resize


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def white_noise(rng: Generator, *shape: int) -> Planes:
    # torch draws normal numbers several times faster than NumPy.
    source = torch.Generator().manual_seed(int(rng.integers(2**62)))
    return torch.randn(shape, generator=source).numpy()


def smooth_field(height: int, width: int, spacing: int, rng: Generator) -> Planes:
    """H×W values with a spread of about 1, which change over about `spacing` pixels."""
    knots = rng.standard_normal((1, height // spacing + 2, width // spacing + 2), np.float32)
    field: Planes = resize(knots, height, width)[0]
    return field


def rms(planes: Planes) -> float:
    return float(np.sqrt(np.mean(np.square(planes)))) + 1e-12


def blur_response(planes: Planes, radius: float, stretch: float = 1.0, power: float = 1.0) -> Planes:
    """The spectrum of a Gaussian blur; a `power` over 1 gives it the hard edge of resampling."""
    down = np.fft.fftfreq(planes.shape[1]).astype(np.float32)[:, None] * (radius / stretch)
    across = np.fft.rfftfreq(planes.shape[2]).astype(np.float32) * (radius * stretch)
    exponent = (2 * math.pi**2 * (down**2 + across**2)) ** power
    response: Planes = np.exp(-np.minimum(exponent, 30))
    return response


def filtered(planes: Planes, response: Planes) -> Planes:
    spectrum = torch.fft.rfft2(torch.from_numpy(planes)) * torch.from_numpy(response)
    result: Planes = torch.fft.irfft2(spectrum, planes.shape[1:]).numpy()
    return result


def blurred(planes: Planes, radius: float) -> Planes:
    return filtered(planes, blur_response(planes, radius))


def clumped(noise: Planes, radius: float, rng: Generator) -> Planes:
    """`noise` spread over about `radius` pixels with a random spectrum, at an RMS of 1."""
    stretch = log_uniform(rng, 0.75, 1.4) if rng.random() < 0.3 else 1.0
    response = blur_response(noise, radius, stretch, rng.uniform(0.6, 1.6))
    if rng.random() < 0.4:  # sharpening
        response *= 1 + rng.uniform(0, 2) * (1 - blur_response(noise, radius + rng.uniform(0.5, 2)))
    if rng.random() < 0.4:  # blotches that a camera's own filter missed
        response += rng.uniform(0, 1.5) * blur_response(noise, (radius + 0.5) * rng.uniform(1.5, 4))
    if rng.random() < 0.3:  # a trace of the unfiltered noise
        response += rng.uniform(0, 0.2) / (1 + radius)
    response[0, 0] = 0
    noise = filtered(noise, response)
    return noise / rms(noise)


def tone_weights(brightness: Planes, spread: float, rng: Generator) -> Planes:
    """A random smooth function of brightness, as tone curves make of a noise's strength."""
    slope, bend = rng.normal(0, spread, 2).tolist()
    centred = 2 * brightness - 1
    weights: Planes = np.exp(slope * centred - (bend + spread) * centred**2)
    return weights

"""Noise that does not come from a colour sensor: Gaussian noise, film grain and photon counts."""

import numpy as np
from numpy.random import Generator

from grainless.core.planes import Planes, luma
from grainless.damage.random_fields import clumped, log_uniform, rms, smooth_field, tone_weights, white_noise


def gaussian(clean: Planes, sigma: float, rng: Generator) -> Planes:
    """White noise of `sigma` on the 0–255 scale, not clipped."""
    return clean + white_noise(rng, *clean.shape) * np.float32(sigma / 255)


def uneven(clean: Planes, rng: Generator) -> Planes:
    """White noise whose strength follows each colour's brightness, as in a photo that was shrunk."""
    if rng.random() < 0.6:
        weights = (clean + log_uniform(rng, 0.01, 0.3)) ** rng.uniform(0.3, 1.1)
    else:
        weights = tone_weights(clean, 0.5, rng)
    gains = np.exp(rng.normal(0, 0.15, (len(clean), 1, 1))).astype(np.float32)
    noise = white_noise(rng, *clean.shape) * weights * gains
    return clean + noise * (log_uniform(rng, 4, 45) / 255 / rms(noise))


def film_grain(clean: Planes, rng: Generator) -> Planes:
    noise = white_noise(rng, 1, *clean.shape[1:])
    if len(clean) == 3 and rng.random() < 0.75:  # each dye layer has grain of its own
        layers = rng.uniform(0.7, 1.4, (3, 1, 1)).astype(np.float32)
        noise = noise * rng.uniform(0, 1.5) + white_noise(rng, *clean.shape) * layers
    noise = clumped(noise, log_uniform(rng, 0.25, 1.8), rng) * tone_weights(luma(clean), 0.35, rng)
    return clean + noise * (log_uniform(rng, 2.5, 26) / 255 / rms(noise))


def photon_counts(clean: Planes, rng: Generator) -> Planes:
    """Poisson noise, as in a microscope, with from 6 to 600 photons for white, and mostly few."""
    photons = log_uniform(rng, 6, 60 if rng.random() < 0.6 else 600)
    counted = (rng.poisson(clean * photons) / photons).astype(np.float32)
    return gaussian(counted, rng.uniform(0, 4), rng)


def varying(noise: Planes, rng: Generator) -> Planes:
    """`noise` stronger in some places than in others, as after a vignette is lifted or a sky darkened."""
    gains = np.exp(smooth_field(noise.shape[1], noise.shape[2], 96, rng) * np.float32(rng.uniform(0.2, 0.8)))
    varied: Planes = noise * gains / np.float32(rms(gains))
    return varied


def with_hot_pixels(noisy: Planes, rng: Generator) -> Planes:
    """A few lone pixels stuck bright, in one colour or in all, and now and then dark."""
    channels, height, width = noisy.shape
    count = 1 + rng.poisson(height * width * log_uniform(rng, 3e-5, 5e-4))
    jumps = rng.uniform(0.15, 1, count) * np.where(rng.random(count) < 0.15, -1, 1)
    if rng.random() < 0.6:
        jumps = jumps * (rng.integers(channels, size=count) == np.arange(channels)[:, None])
    spotted, places = (
        noisy.copy(),
        np.s_[:, rng.integers(height, size=count), rng.integers(width, size=count)],
    )
    spotted[places] = (spotted[places] + jumps).clip(0, 1)
    return spotted

"""Simulated RAW files: a random camera's lens, colour filter, exposure and noise."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from grainless.core.mosaics import BAYER, XTRANS, Pattern, demosaic, shifted, site_colours
from grainless.core.planes import Planes
from grainless.core.sensor_noise import SensorNoise
from grainless.damage.random_fields import blurred, log_uniform, rms, white_noise
from grainless.networks.raw import Encoding

_KINDS = {"bayer": 0.6, "x-trans": 0.27, "linear": 0.08, "monochrome": 0.05}


@dataclass(frozen=True)
class Shot:
    """Crops×C×H×W planes of one simulated RAW file."""

    samples: Planes
    light: Planes
    """What a perfect sensor would have measured, in all three colours."""
    encoding: Encoding
    """With the noise a little off, as an estimate of it is."""
    to_srgb: Planes
    """The matrix from `light` to linear sRGB, at the scene's own brightness."""


def shoot(scene: Planes, rng: Generator) -> Shot:
    """`scene` is crops×C×H×W, in sRGB."""
    kind = rng.choice(list(_KINDS), p=list(_KINDS.values()))
    linear = np.where(scene > 0.04045, ((scene.clip(0) + 0.055) / 1.055) ** 2.4, scene / 12.92)
    matrix: Planes
    if kind == "monochrome":
        linear, matrix, balance = linear.mean(1, keepdims=True), np.eye(3, dtype=np.float32), (1.0, 1.0, 1.0)
    else:
        matrix, balance = _colour_matrix(rng), _white_balance(rng)
    exposure = _exposure(rng)
    to_srgb = (matrix * balance / exposure).astype(np.float32)
    linear = np.broadcast_to(linear, (len(scene), 3, *scene.shape[2:]))
    light = (np.linalg.inv(to_srgb) @ linear.reshape(len(scene), 3, -1)).reshape(linear.shape).clip(0)
    if kind != "monochrome" and rng.random() < 0.15:
        _misalign_colours(light, rng)

    pattern = {"bayer": BAYER, "x-trans": XTRANS}.get(kind)
    pattern = pattern and shifted(pattern, *rng.integers(6, size=2))
    noise = _sensor_noise(min(exposure, 0.7), rng)
    if kind == "linear" and rng.random() < 0.5:
        samples = light + _demosaiced_noise(light, noise, rng)
    else:
        samples = _expose(light[:, :1] if kind == "monochrome" else _filter(light, pattern), noise, rng)
    estimate = SensorNoise(noise.shot, noise.read * np.exp(rng.normal(0, 0.3)).item())
    encoding = Encoding(estimate.scaled(np.exp(rng.normal(0, 0.07)).item()), balance, pattern)
    return Shot(_digitise(samples, rng), light.clip(0, 1), encoding, to_srgb)


def _colour_matrix(rng: Generator) -> Planes:
    """From white-balanced camera colour to sRGB, whose colours are purer."""
    least, most = (
        [[0, 0.3, -0.1], [0.08, 0, 0.2], [-0.08, 0.3, 0]],
        [[0, 1, 0.25], [0.35, 0, 0.6], [0.05, 0.8, 0]],
    )
    crosstalk = rng.uniform(least, most) * (rng.random() if rng.random() < 0.1 else 1)
    matrix: Planes = np.diag(1 + crosstalk.sum(1)) - crosstalk
    return matrix


def _white_balance(rng: Generator) -> tuple[float, float, float]:
    if rng.random() < 0.06:  # scanners, and cameras that balance before they store
        return 1.0, 1.0, 1.0
    warmth = rng.normal(0, 0.2)
    red, blue = np.exp(rng.normal([-warmth, warmth], 0.1)) * [1.95, 1.75]
    return float(red), 1.0, float(blue)


def _exposure(rng: Generator) -> float:
    """Where the scene's white falls, with the sensor's saturation at 1."""
    chance = rng.random()
    if chance < 0.07:
        return log_uniform(rng, 1, 4)
    return log_uniform(rng, 0.02, 0.25) if chance < 0.25 else log_uniform(rng, 0.25, 0.9)


def _misalign_colours(light: Planes, rng: Generator) -> None:
    """A lens's lateral chromatic aberration, in place."""
    for colour in (0, 2):
        plane = np.rot90(light[:, colour], int(rng.integers(4)), (1, 2))
        plane[:, 1:] += (plane[:, :-1] - plane[:, 1:]) * rng.uniform(0, 0.8)


def _sensor_noise(exposure: float, rng: Generator) -> SensorNoise:
    """From base ISO, with 100,000 electrons at white, to 15 electrons."""
    low, high = ((1e-5, 2e-4), (2e-4, 2e-2), (2e-2, 7e-2))[rng.choice(3, p=[0.17, 0.78, 0.05])]
    electron = exposure * log_uniform(rng, low, high)
    read = electron * log_uniform(rng, 0.8, 4 if rng.random() < 0.85 else 15)
    return SensorNoise(electron, min(read, exposure / 10) ** 2)


def _filter(light: Planes, pattern: Pattern | None) -> Planes:
    if pattern is None:
        return light
    return np.take_along_axis(light, site_colours(pattern, *light.shape[2:])[None, None], 1)


def _expose(light: Planes, noise: SensorNoise, rng: Generator) -> Planes:
    draws = white_noise(rng, 2, *light.shape)
    electrons = light / noise.shot
    counted = electrons + np.sqrt(electrons) * draws[0]
    few = electrons < 20  # over this, counts are close to Gaussian, which is quicker to draw
    counted[few] = rng.poisson(electrons[few])
    read = draws[1]
    if rng.random() < 0.25:  # banding, along rows or, in an upright picture, columns
        crops, _, height, width = light.shape
        band = (crops, 1, height, 1) if rng.random() < 0.7 else (crops, 1, 1, width)
        read += rng.uniform(0, 0.35) * white_noise(rng, *band)
    if rng.random() < 0.25:  # real read noise has long tails
        read *= 1 + (rng.random(read.shape, np.float32) < 0.02) * np.float32(rng.uniform(0.5, 2.5))
    samples: Planes = counted * noise.shot + read * noise.read**0.5
    if rng.random() < 0.25:  # hot and dim pixels, too faint to be sure of without the network
        where = rng.integers(samples.size, size=rng.integers(1, 12))
        spread = np.sqrt(light.flat[where] * noise.shot + noise.read)
        change = spread * rng.uniform(3, 18, len(where)) * rng.choice([1, 1, 1, -1], len(where))
        samples.flat[where] += np.maximum(change, -light.flat[where])
    return samples


def _demosaiced_noise(light: Planes, noise: SensorNoise, rng: Generator) -> Planes:
    """The noise in a linear DNG that a phone or a converter made from a mosaic."""
    draws = demosaic(white_noise(rng, len(light), 1, *light.shape[2:]), BAYER, np.ones(3, np.float32))
    draws = blurred(draws.reshape(-1, *light.shape[2:]), rng.uniform(0, 0.6)).reshape(light.shape)
    spread: Planes = np.sqrt(light * noise.shot + noise.read)
    return draws * spread / rms(draws)


def _digitise(samples: Planes, rng: Generator) -> Planes:
    """Some cameras have a black level of 0, and so clip the noise below it."""
    steps = float(2 ** rng.choice([12, 14, 14, 16]))
    black = 0.0 if rng.random() < 0.06 else log_uniform(rng, 0.015, 0.13)
    rounded: Planes = np.rint(samples * steps) / steps
    return rounded.clip(-black, 1)

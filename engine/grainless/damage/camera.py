"""Simulated camera noise: a sensor's, then what a camera or a RAW developer makes of it."""

import math

import numpy as np
import torch
from numpy.random import Generator

from grainless.core.planes import LUMA, Planes, luma, mix_channels
from grainless.damage.demosaicing import demosaic_along_edges, demosaic_linearly
from grainless.damage.random_fields import (
    blurred,
    clumped,
    log_uniform,
    rms,
    tone_weights,
    white_noise,
)

_TO_YCC = np.array([LUMA, [-0.169, -0.331, 0.5], [0.5, -0.419, -0.081]])
_FROM_YCC = np.linalg.inv(_TO_YCC)
_LUMINANCE = np.array([[0.2126, 0.7152, 0.0722]])  # of linear sRGB


def developed_raw(clean: Planes, rng: Generator) -> Planes:
    """A RAW file or a phone's picture developed with no noise reduction."""
    noise = _sensor_noise(clean, log_uniform(rng, 0.005, 0.11), rng)
    if rng.random() < 0.3:  # lens corrections resample the picture
        noise = blurred(noise, rng.uniform(0.3, 0.8))
    return _like(clean, noise)


def gamut_mapped_raw(clean: Planes, rng: Generator) -> Planes:
    """A RAW converter's export that keeps each pixel's luminance as it brings its colour into the gamut.

    A deep colour has little luminance, so its noise is magnified, and peppered with black.
    """
    amount = log_uniform(rng, 0.015, 0.11)
    return _like(clean, _sensor_noise(clean, amount, rng, follows_edges=True, maps_gamut=True))


def converted_raw(clean: Planes, rng: Generator) -> Planes:
    """A RAW converter's export: its demosaicing draws mazes in the noise, and it may sharpen them."""
    noise = _sensor_noise(clean, log_uniform(rng, 0.005, 0.11), rng, follows_edges=True)
    if rng.random() < 0.35:  # many remove colour noise by default
        ycc = mix_channels(_TO_YCC, noise)
        ycc[1:] = blurred(ycc[1:], log_uniform(rng, 0.5, 3))
        noise = mix_channels(_FROM_YCC, ycc)
    if rng.random() < 0.3:  # lens corrections resample the picture
        noise = blurred(noise, rng.uniform(0.3, 0.7))
    if rng.random() < 0.5:
        grain = luma(noise)
        noise = noise + (grain - blurred(grain, rng.uniform(0.6, 2))) * np.float32(rng.uniform(0.2, 1.2))
    return _like(clean, noise)


def processed(clean: Planes, rng: Generator) -> Planes:
    """A camera's own picture: its noise is smoothed, sharpened and sometimes enlarged."""
    noise = mix_channels(_TO_YCC, _sensor_noise(clean, log_uniform(rng, 0.005, 0.03), rng))
    enlarged = rng.uniform(0.4, 1.4) if rng.random() < 0.2 else 0.0
    grain = clumped(noise[:1], rng.uniform(0, 0.9) + enlarged, rng)
    blotches = clumped(noise[1:], log_uniform(rng, 0.5, 4) + enlarged, rng)
    if rng.random() < 0.25:  # a threshold filter leaves the largest specks standing
        grain *= (np.abs(grain) + 0.3) ** rng.uniform(0.1, 0.6)
        grain /= rms(grain)
    noise = mix_channels(_FROM_YCC, np.concatenate([grain, blotches * log_uniform(rng, 0.15, 1.4)]))
    brightness = luma(clean)
    noise *= tone_weights(brightness, 0.35, rng)
    if rng.random() < 0.3:  # an edge-aware filter leaves more noise beside edges
        edges = blurred(np.abs(brightness - blurred(brightness, 1.5)), 2).clip(0)
        noise *= 1 + rng.uniform(0, 1.2) * edges / (edges + 0.015)
    return _like(clean, noise * (log_uniform(rng, 1.5, 18) / 255 / rms(noise)))


def _like(clean: Planes, noise: Planes) -> Planes:
    return clean + (luma(noise) if len(clean) == 1 else noise)


def _sensor_noise(
    clean: Planes, amount: float, rng: Generator, follows_edges: bool = False, maps_gamut: bool = False
) -> Planes:
    """What shot and read noise add to the developed picture. `amount` is σ at 18% grey."""
    gamma, toe = rng.uniform(1.9, 2.6), log_uniform(rng, 0.001, 0.03)
    black, span = toe ** (1 / gamma), (1 + toe) ** (1 / gamma) - toe ** (1 / gamma)
    clean = np.broadcast_to(clean, (3, *clean.shape[1:]))
    linear = (clean * span + black) ** gamma - toe

    # A sensor's colours are paler than sRGB's, so developing them amplifies colour noise.
    crosstalk = rng.uniform(0.3, 1, (3, 3)) * [[0, 1, 0.3], [0.5, 0, 0.7], [0.15, 1, 0]]
    crosstalk *= rng.uniform(0, 0.9)
    to_srgb = np.diag(1 + crosstalk.sum(1)) - crosstalk
    sensor = mix_channels(np.linalg.inv(to_srgb), linear).clip(0)
    gains = np.array([rng.uniform(1, 2.6), 1, rng.uniform(1, 2.6)], np.float32)[:, None, None]
    read = log_uniform(rng, 0.002, 0.3)
    variance = (sensor * gains + read * gains**2) * (amount**2 / (0.18 + read))

    draws = white_noise(rng, 1, *clean.shape[1:])
    if rng.random() < 0.08:  # banding
        band = (1, clean.shape[1], 1) if rng.random() < 0.5 else (1, 1, clean.shape[2])
        draws += rng.uniform(0, 0.25) * white_noise(rng, *band)
    if rng.random() < 0.08:  # hot pixels
        draws += (rng.random(draws.shape) < log_uniform(rng, 1e-4, 3e-3)) * np.float32(
            log_uniform(rng, 4, 25)
        )
    spread = np.sqrt(variance)
    noise = spread * draws
    if rng.random() < 0.5:  # some developers clip at black before they demosaic
        noise = _clipped_at_black(sensor, noise, spread)
    noise = demosaic_along_edges(noise, sensor[1], rng) if follows_edges else demosaic_linearly(noise, rng)
    noise = mix_channels(to_srgb, noise)
    noisy = _gamut_mapped(linear, noise, rng) if maps_gamut else _kept_positive(linear, noise)
    developed: Planes = ((noisy + toe) ** (1 / gamma) - black) / span
    return developed - clean


def _clipped_at_black(signal: Planes, noise: Planes, spread: Planes) -> Planes:
    """`noise` made lopsided as clipping does, but with its mean still zero.

    Clipping also lifts the shadows, but a model that learned to undo that would shift their colour.
    """
    ratio = torch.from_numpy(signal / spread)
    mean = ratio * torch.special.ndtr(ratio) + torch.exp(-(ratio**2) / 2) / math.sqrt(2 * math.pi)
    clipped: Planes = np.maximum(signal + noise, 0) * (ratio / mean).numpy() - signal
    return clipped


def _kept_positive(light: Planes, noise: Planes) -> Planes:
    """Their sum, clipped at black, then dimmed by as much as the clipping added."""
    noisy: Planes = (light + noise).clip(0)
    added = noisy - (light + noise)
    if added.mean() > 1e-5:
        usual = blurred(light, 3).clip(1e-6)
        noisy *= usual / (usual + blurred(added, 3).clip(0))
    return noisy


def _gamut_mapped(light: Planes, noise: Planes, rng: Generator) -> Planes:
    """Their sum, moved towards grey until no colour is negative, with the mean of `light` put back."""
    grey = mix_channels(_LUMINANCE, light).clip(1e-6)
    at_the_edge = (1 - light.min(0) / grey).clip(0, 1) ** 8
    # A colour at the gamut's edge was mostly beyond it.
    noisy = light + noise + (light - grey) * at_the_edge * np.float32(rng.uniform(0, 1))
    grey = mix_channels(_LUMINANCE, noisy).clip(1e-9)
    noisy = (grey + (noisy - grey) * grey / (grey - noisy.min(0).clip(None, 0))).clip(0)
    wanted, found = (blurred(planes, 6).clip(0) + 1e-4 for planes in (light, noisy))
    matched: Planes = noisy * (wanted / found).clip(0, 3)
    return matched

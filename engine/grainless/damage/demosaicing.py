"""What demosaicing does to a sensor's noise: one colour a pixel is kept, and two are interpolated."""

import numpy as np
from numpy.random import Generator

from grainless.core.planes import Planes
from grainless.damage.random_fields import blur_response, blurred, filtered


def demosaic_linearly(noise: Planes, rng: Generator) -> Planes:
    sites = _bayer_sites(noise, rng)
    if rng.random() < 0.5:
        return _gradient_corrected(noise * sites, sites, rng.uniform(0.6, 1.3))
    result = _bilinear(noise * sites)
    if rng.random() < 0.8:  # better methods lend each pixel's fine detail to its other colours
        samples = (noise * sites).sum(0, keepdims=True)
        detail = filtered(samples, 1 - blur_response(samples, rng.uniform(0.7, 1.6)))
        result += (1 - sites) * detail * np.float32(rng.uniform(0.3, 0.9))
    return result


def demosaic_along_edges(noise: Planes, scene: Planes, rng: Generator) -> Planes:
    """Green goes along whichever axis changes less (Hamilton and Adams 1997), and the others follow it.

    `scene` is the H×W picture under the noise. Where it is flat, the noise itself picks the axis.
    """
    sites = _bayer_sites(noise, rng)
    samples = (noise * sites).sum(0)
    guesses, changes = [], []
    for axis in (0, 1):
        before, after, far_before, far_after = (np.roll(samples, step, axis) for step in (1, -1, 2, -2))
        bend = 2 * samples - far_before - far_after
        guesses.append((before + after) / 2 + bend / 4)
        changes.append(
            np.abs(before - after + np.roll(scene, 1, axis) - np.roll(scene, -1, axis)) + abs(bend)
        )
    down, across = blurred(np.stack(changes), rng.uniform(0, 1.5)).clip(1e-9)
    goes_down = 1 / (1 + (down / across).clip(0.01, 100) ** rng.uniform(2, 12))
    green = np.where(sites[1], samples, guesses[1] + goes_down * (guesses[0] - guesses[1]))
    return _following(green, samples, sites)


def _gradient_corrected(mosaic: Planes, sites: Planes, gain: float) -> Planes:
    """Green is corrected by the bend in each pixel's own colour (Malvar et al. 2004); the others follow it.

    That leaves little of the finest grain and much of the next, which can pass for the threads of cloth.
    """
    samples = mosaic.sum(0)
    around = sum(np.roll(samples, step, axis) for step in (2, -2) for axis in (0, 1))
    green = _bilinear(mosaic)[1] + (1 - sites[1]) * (4 * samples - around) * np.float32(gain / 8)
    return _following(green, samples, sites)


def _following(green: Planes, samples: Planes, sites: Planes) -> Planes:
    """All three colours, by interpolating their differences from `green`."""
    result: Planes = green + _bilinear((samples - green) * sites)
    return result


def _bayer_sites(like: Planes, rng: Generator) -> Planes:
    """1 where a pixel has the plane's colour, in one of the four phases."""
    sites = np.zeros_like(like)
    top, left = rng.integers(2, size=2)
    for colour, row, column in ((0, 0, 0), (1, 0, 1), (1, 1, 0), (2, 1, 1)):
        sites[colour, row ^ top :: 2, column ^ left :: 2] = 1
    return sites


def _bilinear(mosaic: Planes) -> Planes:
    down = np.cos(2 * np.pi * np.fft.fftfreq(mosaic.shape[1]))[:, None]
    across = np.cos(2 * np.pi * np.fft.rfftfreq(mosaic.shape[2]))
    sparse = (1 + down) * (1 + across)
    return filtered(mosaic, np.stack([sparse, 1 + (down + across) / 2, sparse]).astype(np.float32))

"""The mixes of damage that models are trained on."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from grainless.core.planes import Planes, to_pixels, to_planes
from grainless.core.resampling import resize
from grainless.core.settings import MAX_NOISE, SCALES
from grainless.damage import blur, camera, jpeg, noise
from grainless.damage.random_fields import log_uniform, rms

Damage = Callable[[Planes, Generator], Planes]


@dataclass(frozen=True)
class Share:
    """One kind of damage in a mix, and the pictures that it is done to."""

    weight: float
    damage: Damage
    grey: float
    """The chance that the picture is made grey first."""
    varied: float = 0.0
    """The chance that it is made softer, darker or tinted, as photos at 100% often are."""
    vivid: float = 0.0
    """The chance that its colours and shadows are pushed until they clip, as in an edited photo."""
    lit: float = 0.0
    """The chance that it is lit by a lamp of one deep colour, as a stage is."""
    patterned: float = 0.0
    """The chance that it is given generated detail, such as cloth or stars."""
    graphic: float = 0.0
    """The chance that it is given generated shapes or text."""
    defocused: float = 0.0
    """The chance that it is blurred as a background is on purpose."""
    bordered: float = 0.0
    """The chance that part of it is then painted flat, as a border or a caption is."""
    tries: int = 1
    """The crops are the most detailed of this many times as many, where flat ones have little to teach."""
    scale: int = 1
    """Over 1 if `damage` shrinks by this much, and enlarges again."""


Mix = tuple[Share, ...]


def _stored(damage: Damage, as_jpeg: float) -> Damage:
    """`damage`, then saved in 8 bits or, with the chance `as_jpeg`, as a good JPEG."""

    def store(clean: Planes, rng: Generator) -> Planes:
        damaged = damage(clean, rng)
        if rng.random() < as_jpeg:
            return jpeg.compress_somehow(damaged, 101 - log_uniform(rng, 2, 40), 0.6, rng)
        return to_planes(to_pixels(damaged, np.uint8))

    return store


def _irregular(damage: Damage) -> Damage:
    """Noise that sometimes varies across the picture, and sometimes comes with hot pixels."""

    def disturb(clean: Planes, rng: Generator) -> Planes:
        noisy = damage(clean, rng)
        if rng.random() < 0.15:
            noisy = clean + noise.varying(noisy - clean, rng)
        return noise.with_hot_pixels(noisy, rng) if rng.random() < 0.2 else noisy

    return disturb


def _gaussian(low: float, high: float) -> Damage:
    return lambda clean, rng: noise.gaussian(clean, rng.uniform(low, high), rng)


def _untouched(clean: Planes, rng: Generator) -> Planes:
    return clean


def _shrunk(scale: int, kernels: tuple[str, ...], afterwards: Damage) -> Damage:
    def shrink(clean: Planes, rng: Generator) -> Planes:
        _, height, width = clean.shape
        whole = np.pad(clean, ((0, 0), (0, -height % scale), (0, -width % scale)), "edge")
        tall, wide = whole.shape[1:]
        small = resize(whole, tall // scale, wide // scale, str(rng.choice(kernels)))
        return resize(afterwards(small.clip(0, 1), rng), tall, wide)[:, :height, :width]

    return shrink


def _softened(damage: Damage, scale: int) -> Damage:
    """`damage`, after a blur such as a lens gives at the size of the small picture."""

    def soften(clean: Planes, rng: Generator) -> Planes:
        return damage(blur.convolved(clean, blur.gaussian_kernel(scale * rng.uniform(0.15, 0.6))), rng)

    return soften


def _off_grid(damage: Damage) -> Damage:
    """`damage` with its grid anywhere. A DnCNN would learn to find it from the edges of a patch."""

    def shift(clean: Planes, rng: Generator) -> Planes:
        top, left = rng.integers(4, 28, 2)
        _, height, width = clean.shape
        padded = np.pad(clean, ((0, 0), (top, 8), (left, 8)), "reflect")
        return damage(padded, rng)[:, top : top + height, left : left + width]

    return shift


def _mild_noise(clean: Planes, rng: Generator) -> Planes:
    if rng.random() < 0.4:
        return clean
    if rng.random() < 0.5:
        return noise.gaussian(clean, rng.uniform(1, 8), rng)
    return clean + (camera.processed(clean, rng) - clean) * np.float32(0.4)


def _slightly_noisy(damage: Damage) -> Damage:
    def disturb(clean: Planes, rng: Generator) -> Planes:
        damaged = damage(clean, rng)
        if rng.random() < 0.8:
            return noise.gaussian(damaged, log_uniform(rng, 0.4, 4), rng)
        return _mild_noise(damaged.clip(0, 1), rng)

    return _stored(disturb, 0.15)


def _faint_noise(clean: Planes, rng: Generator) -> Planes:
    added = (camera.processed, noise.film_grain, noise.uneven)[rng.integers(3)](clean, rng) - clean
    return clean + added * (log_uniform(rng, 0.5, 2.5) / 255 / rms(added))


def _upscaling(scale: int, weight: float) -> Mix:
    sharp = _shrunk(scale, ("bicubic",), _stored(_untouched, 0))
    kernels = ("bicubic", "bicubic", "bilinear", "area")
    soft = _softened(_shrunk(scale, kernels, _stored(_untouched, 0.25)), scale)
    worn = _shrunk(scale, kernels, _stored(_mild_noise, 0.7))
    return (
        Share(0.72 * weight, sharp, grey=0.08, graphic=0.015, tries=2, scale=scale),
        Share(0.1 * weight, soft, grey=0.08, tries=3, scale=scale),
        Share(0.18 * weight, worn, grey=0.08, graphic=0.03, varied=0.2, scale=scale),
    )


def upscaling_mix(scales: Collection[int]) -> Mix:
    return tuple(share for scale in sorted(scales) for share in _upscaling(scale, 1 / len(scales)))


def gaussian_mix(low: float, high: float, clipped: float = 0.5, grey: float = 0) -> Mix:
    """White noise of σ from `low` to `high`: as in the paper or, with the chance `clipped`, as in a file."""
    white = _gaussian(low, high)
    return Share(1 - clipped, white, grey), Share(clipped, _stored(white, 0), grey)


_CAMERA = (
    Share(0.42, _stored(_irregular(camera.processed), 0.65), grey=0.05, varied=0.8, patterned=0.09),
    Share(0.11, _stored(_irregular(camera.developed_raw), 0.2), grey=0.03, varied=0.85, patterned=0.18),
    Share(
        0.09, _stored(_irregular(camera.converted_raw), 0.3), grey=0.03, varied=0.8, vivid=0.6, patterned=0.14
    ),
)
_PHOTO = (
    *_CAMERA,
    Share(0.06, _stored(camera.gamut_mapped_raw, 0.25), grey=0, varied=0.9, lit=0.85, patterned=0.05),
    Share(0.06, _stored(_irregular(noise.film_grain), 0.4), grey=0.45, varied=0.5, patterned=0.25),
    # With fewer of these, sparse photons on black are taken for clipped noise, and darkened.
    Share(0.05, _stored(_irregular(noise.photon_counts), 0), grey=0.7, varied=0.95, patterned=0.05),
    Share(0.16, _gaussian(8, 52), grey=0.15, tries=2),
    Share(0.1, _stored(_irregular(_gaussian(1, 40)), 0.25), grey=0.25, varied=0.25, patterned=0.25),
    Share(0.015, _gaussian(40, MAX_NOISE), grey=0.2),
    Share(0.02, _stored(_irregular(noise.uneven), 0.05), grey=0.25, varied=0.2, patterned=0.14),
    # Auto reads a little noise in some clean texture, which must then be left alone.
    Share(0.04, _faint_noise, grey=0.15, patterned=0.25, tries=3),
)

MIXES: dict[str, Mix] = {
    "camera": (*(replace(share, patterned=0) for share in _CAMERA), Share(0.03, _untouched, grey=0)),
    "photo": _PHOTO,
    # It learns that a blank area does not make a picture clean, nor texture all over it noisy.
    "noise estimator": (
        *(replace(share, bordered=0.2) for share in _PHOTO),
        *(replace(share, weight=0.1 * share.weight, tries=3) for share in _PHOTO),
        Share(0.1, _untouched, grey=0.15, varied=0.2, vivid=0.1, bordered=0.2),
        Share(0.14, _untouched, grey=0.2, tries=3),
        Share(0.09, _stored(_untouched, 0), grey=0.3, patterned=1),
    ),
    # For `training.samples.compressing`.
    "noise under JPEG": (
        Share(0.33, _irregular(camera.processed), grey=0.05, varied=0.8, patterned=0.05),
        Share(0.05, camera.converted_raw, grey=0.05, varied=0.8),
        Share(0.04, noise.film_grain, grey=0.45, varied=0.5),
        Share(0.05, _gaussian(1, 30), grey=0.2, varied=0.25),
        Share(0.35, _untouched, grey=0.1, varied=0.3, patterned=0.05),
        Share(0.18, _untouched, grey=0.1, tries=2),
    ),
    "white": (
        *(replace(share, tries=2) for share in gaussian_mix(4, 57, clipped=0.25, grey=0.27)),
        Share(0.08, _stored(_gaussian(0.5, 30), 0), grey=0.27, varied=1),
        Share(0.03, _gaussian(57, MAX_NOISE), grey=0.27),
    ),
    **{f"σ {sigma}": gaussian_mix(sigma, sigma, clipped=0.2) for sigma in (15, 25, 50)},
    "σ 0–55": gaussian_mix(0, 57, clipped=0.2, grey=0.06),
    "threefold": (
        *(replace(share, weight=0.3 * share.weight) for share in gaussian_mix(0, 57, clipped=0.2)),
        Share(0.3, _off_grid(jpeg.compressed_once), grey=1),
        *(
            Share(0.4 / 3, _off_grid(_shrunk(scale, ("bicubic",), _stored(_untouched, 0))), grey=1)
            for scale in SCALES
        ),
    ),
    "deblock": (
        Share(0.5, jpeg.compressed_once, grey=0.55, tries=3),
        Share(0.33, jpeg.compressed_once, grey=0.35, varied=0.3, graphic=0.04),
        Share(0.15, jpeg.compressed_twice, grey=0.15, varied=0.15, graphic=0.04),
        Share(0.02, _untouched, grey=0.2),
    ),
    "sharpen": (
        Share(0.24, _slightly_noisy(blur.soft), grey=0.06, patterned=0.005, graphic=0.08, tries=3),
        Share(0.29, _slightly_noisy(blur.misfocused), grey=0.06, patterned=0.005, graphic=0.08, tries=3),
        Share(0.35, _slightly_noisy(blur.shaken), grey=0.06, patterned=0.005, graphic=0.08, tries=3),
        Share(0.04, _untouched, grey=0.06, patterned=0.05, graphic=0.05, tries=2),
        Share(0.03, _untouched, grey=0.06),
        Share(0.03, _slightly_noisy(_untouched), grey=0.06, tries=2),
        Share(0.04, _slightly_noisy(_untouched), grey=0.06, defocused=1, tries=3),
    ),
    # Scenes for `training.shots`, which adds the sensor's own damage.
    "raw": (
        Share(0.5, _untouched, grey=0.02, patterned=0.06, tries=2),
        Share(0.4, _untouched, grey=0.02, varied=1, vivid=0.15, patterned=0.08),
        Share(0.1, _untouched, grey=0.02, varied=0.5, defocused=1, tries=2),
    ),
    "×2 and ×4": upscaling_mix((2, 4)),
}

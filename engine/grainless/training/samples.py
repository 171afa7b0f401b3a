"""Training samples: a few crops of one picture, damaged alike, beside their clean selves."""

import zlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from grainless.core.planes import Pixels, Planes, luma, to_planes
from grainless.core.resampling import resize
from grainless.damage.blur import defocused
from grainless.damage.jpeg import compress_somehow
from grainless.damage.mixes import Mix
from grainless.damage.patterns import with_graphics, with_pattern
from grainless.damage.random_fields import blurred, log_uniform, rms, smooth_field


class Layout(NamedTuple):
    crops: int
    channels: int
    patch: int


class Sample(NamedTuple):
    """Crops side by side in one strip."""

    damaged: Planes
    clean: Planes
    scale: int = 1
    level: float | None = None
    """What the network is told, where the two pictures do not show it."""
    camera: Planes | None = None
    """Where the restored crops must be developed to match `clean`: for each colour, a row of the matrix
    to sRGB, and then the parabola that gives its light."""


Source = Callable[[Layout, Generator], Sample]


class Batch(NamedTuple):
    """Pictures as samples×crops×C×H×W, and the rest of each `Sample`."""

    damaged: Tensor
    clean: Tensor
    scale: Tensor
    level: Tensor | None = None
    camera: Tensor | None = None


def draw_batch(source: Source, size: int, layout: Layout, rng: Generator, device: torch.device) -> Batch:
    damaged, clean, scales, levels, cameras = zip(*(source(layout, rng) for _ in range(size)), strict=True)

    def stack(strips: Sequence[Planes]) -> Tensor:
        planes = [torch.from_numpy(strip) for strip in strips]
        whole = torch.stack([p.expand(layout.channels, -1, -1) if len(p) == 1 else p for p in planes])
        return torch.stack(whole.to(device).split(layout.patch, 3), 1)

    return Batch(
        stack(damaged),
        stack(clean),
        torch.tensor(scales, device=device),
        None if None in levels else torch.tensor(levels, dtype=torch.float32, device=device),
        None if cameras[0] is None else torch.tensor(np.array(cameras, np.float32), device=device),
    )


def fingerprint(pictures: list[Pixels]) -> str:
    return f"{zlib.crc32(b''.join(picture[::16, ::16].tobytes() for picture in pictures)):08x}"


def damaging(pictures: Sequence[Pixels], mix: Mix) -> Source:
    """Samples made by damaging clean `pictures`."""
    shares = np.array([share.weight for share in mix])
    sides = np.sqrt([picture.shape[0] * picture.shape[1] for picture in pictures])

    def draw(layout: Layout, rng: Generator) -> Sample:
        share = mix[rng.choice(len(mix), p=shares / shares.sum())]
        picture = pictures[rng.choice(len(pictures), p=sides / sides.sum())]
        varied = rng.random() < share.varied
        zoom = 1.0
        if varied:
            zoom = log_uniform(rng, 0.6, 2.2)
        elif rng.random() < 0.35:  # shrinking hides a picture's own noise and JPEG damage
            zoom = rng.uniform(0.5, 0.9)
        crops = [_crop(picture, layout.patch, zoom, rng) for _ in range(layout.crops * share.tries)]
        if share.tries > 1:
            crops = sorted(crops, key=_detail)[-layout.crops :]
        clean = np.concatenate(crops, 2)
        if varied:
            clean = _regrade(clean, rng)
        if share.vivid and rng.random() < share.vivid:
            clean = _vivid(clean, rng)
        if share.patterned and rng.random() < share.patterned:
            clean = with_pattern(clean, rng)
        if share.lit and rng.random() < share.lit:
            clean = _lit(clean, rng)
        if share.graphic and rng.random() < share.graphic:
            clean = with_graphics(clean, rng)
        if share.defocused and rng.random() < share.defocused:
            clean = defocused(clean, rng)
        if layout.channels == 1 or rng.random() < share.grey:
            clean = luma(clean)
        damaged = share.damage(clean, rng)
        if share.bordered and rng.random() < share.bordered:
            _paint_flat((damaged, clean), rng)
        return Sample(damaged, clean, share.scale)

    return draw


def compressing(source: Source) -> Source:
    """The samples of `source` saved as JPEG, each with the level that it had before."""

    def draw(layout: Layout, rng: Generator) -> Sample:
        sample = source(layout, rng)
        damaged = compress_somehow(sample.damaged, rng.uniform(10, 88), 0.15, rng)
        return Sample(damaged, sample.clean, level=float(rms(sample.damaged - sample.clean)))

    return draw


def pairing(pairs: Sequence[Pixels]) -> Source:
    """Samples cut from pictures that hold a damaged one's channels, then its clean one's."""

    def draw(layout: Layout, rng: Generator) -> Sample:
        pair = pairs[rng.choice(len(pairs))]
        strip = np.concatenate([_crop(pair, layout.patch, 1, rng) for _ in range(layout.crops)], 2)
        damaged, clean = np.split(strip, 2)
        return Sample(luma(damaged), luma(clean)) if layout.channels == 1 else Sample(damaged, clean)

    return draw


def neighbouring(pictures: Sequence[Pixels]) -> Source:
    """Samples from noisy pictures alone, after Neighbor2Neighbor (Huang et al. 2021).

    Two neighbours from each 2×2 cell make two half-size pictures with independent noise, and one
    stands in for the other's clean self.
    """

    def draw(layout: Layout, rng: Generator) -> Sample:
        picture = pictures[rng.choice(len(pictures))]
        strip = np.concatenate([_crop(picture, 2 * layout.patch, 1, rng) for _ in range(layout.crops)], 2)
        strip = luma(strip) if layout.channels == 1 else strip
        clockwise = np.stack([strip[:, y::2, x::2] for y, x in ((0, 0), (0, 1), (1, 1), (1, 0))])
        first = rng.integers(4, size=(1, 1, *clockwise.shape[2:]))
        second = (first + rng.choice([1, 3], first.shape)) % 4
        return Sample(np.take_along_axis(clockwise, first, 0)[0], np.take_along_axis(clockwise, second, 0)[0])

    return draw


def _crop(picture: Pixels, patch: int, zoom: float, rng: Generator) -> Planes:
    """A random square, turned and mirrored at random."""
    height, width, _ = picture.shape
    side = min(round(patch / zoom), height, width)
    top, left = rng.integers(height - side + 1), rng.integers(width - side + 1)
    square = np.rot90(picture[top : top + side, left : left + side], int(rng.integers(4)))
    planes = to_planes(np.ascontiguousarray(square[::-1] if rng.random() < 0.5 else square))
    return planes if side == patch else resize(planes, patch, patch).clip(0, 1)


def _detail(crop: Planes) -> float:
    return float(np.square(crop[0, 1:, 1:] - crop[0, :-1, :-1]).mean())


def _paint_flat(strips: tuple[Planes, Planes], rng: Generator) -> None:
    channels, height, width = strips[0].shape
    colour = rng.uniform(-0.5, 1.5) + rng.normal(0, 0.1, (channels, 1, 1))
    tall, wide = rng.integers(height // 3, height + 1), rng.integers(height // 3, width // 4 + height // 2)
    top, left = rng.integers(height - tall + 1), rng.integers(width - wide + 1)
    for strip in strips:
        strip[:, top : top + tall, left : left + wide] = colour.clip(0, 1)


def _regrade(clean: Planes, rng: Generator) -> Planes:
    if rng.random() < 0.3:  # much of a photo is out of focus, and has none of these pictures' own fine grain
        soft = blurred(np.pad(clean, ((0, 0), (8, 8), (8, 8)), "reflect"), log_uniform(rng, 0.6, 2.5))
        clean = soft[:, 8:-8, 8:-8]
    if rng.random() < 0.3:
        clean = clean[rng.permutation(len(clean))]
    if rng.random() < 0.3:
        brightness = luma(clean)
        clean = brightness + (clean - brightness) * rng.uniform(0.5, 1.8)
    exposure = log_uniform(rng, 0.25, 1.3) if rng.random() < 0.5 else 1.0
    tint = np.exp(rng.normal(0, 0.08, (len(clean), 1, 1))).astype(np.float32)
    graded: Planes = (clean * tint * exposure).clip(0, 1) ** log_uniform(rng, 0.75, 1.4)
    if rng.random() < 0.25:  # haze, a faded print, or shadows lifted by noise that was clipped
        graded += (1 - graded) * tint**2 * np.float32(rng.uniform(0, 0.18))
    return graded


def _vivid(clean: Planes, rng: Generator) -> Planes:
    brightness, black = luma(clean), rng.uniform(0, 0.1)
    saturated = brightness + (clean - brightness) * rng.uniform(1, 2.8)
    crushed: Planes = ((saturated - black) / (1 - black)).clip(0, 1)
    return crushed


def _lit(clean: Planes, rng: Generator) -> Planes:
    """The lamp is most often blue, and may reach only part of the picture."""
    lamp = np.array([0, rng.uniform(0, 0.6), 1], np.float32)[:, None, None]
    lamp = (lamp if rng.random() < 0.6 else rng.permutation(lamp)) * rng.uniform(0.3, 1.2)
    reach = (rng.uniform(0.5, 3) + smooth_field(clean.shape[1], clean.shape[2], 96, rng)).clip(0, 1)
    coloured: Planes = (clean + reach * (luma(clean) * lamp - clean)).clip(0, 1)
    return coloured

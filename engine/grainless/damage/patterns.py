"""Generated detail that training photos hold too little of, and that a denoiser would take for noise."""

import math
import string
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from grainless.core.planes import Planes
from grainless.core.resampling import resize
from grainless.damage.random_fields import blurred, log_uniform, rms, smooth_field, white_noise

_STAR_REACH = 6


def with_pattern(photo: Planes, rng: Generator) -> Planes:
    """A colour picture the size of `photo`: mostly cloth or stars, often laid over it."""
    return _one_of(
        {_cloth: 0.65, _stars: 0.14, _code: 0.06, _text: 0.05, _sand: 0.05, _shapes: 0.05}, photo, rng
    )


def with_graphics(photo: Planes, rng: Generator) -> Planes:
    """As `with_pattern`, with plain colours and hard edges, beside which any ringing shows."""
    return _one_of({_shapes: 0.6, _text: 0.3, _code: 0.1}, photo, rng)


def _one_of(
    kinds: dict[Callable[[Planes, Generator], Planes], float], photo: Planes, rng: Generator
) -> Planes:
    kind = list(kinds)[rng.choice(len(kinds), p=list(kinds.values()))]
    return kind(np.broadcast_to(photo, (3, *photo.shape[1:])), rng).clip(0, 1).astype(np.float32)


def _colour(rng: Generator, brightness: float) -> Planes:
    tint: Planes = np.exp(rng.normal(0, rng.uniform(0, 0.3), (3, 1, 1))).astype(np.float32)
    return tint * np.float32(brightness)


def _backdrop(photo: Planes, rng: Generator, brightest: float) -> Planes:
    """A plain colour with a little, or all, of the photo in it."""
    plain = _colour(rng, log_uniform(rng, 0.04, brightest))
    share = np.float32(rng.choice([0, rng.uniform(0, 0.4), brightest]))
    return plain * (1 - share) + photo * share


def _cloth(photo: Planes, rng: Generator) -> Planes:
    """Threads, meshes and stripes: one to four waves, straight or draped."""
    _, height, width = photo.shape
    rows, columns = np.indices((height, width), np.float32)
    if rng.random() < 0.6:
        drape = log_uniform(rng, 0.2, 4)
        rows, columns = (axis + drape * smooth_field(height, width, 40, rng) for axis in (rows, columns))
    angle = rng.uniform(0, math.pi) if rng.random() < 0.75 else rng.integers(4) * math.pi / 4
    period, waves = log_uniform(rng, 2.3, 11), []
    for _ in range(rng.choice([1, 2, 3, 4], p=[0.15, 0.65, 0.1, 0.1])):
        across, down = (2 * math.pi / period * part for part in (math.cos(angle), math.sin(angle)))
        waves.append(np.sin(columns * across + rows * down + rng.uniform(0, 7)) * rng.uniform(0.5, 1))
        angle += math.pi / 2 if rng.random() < 0.6 else rng.uniform(0.3, 2.8)
        period = max(2.3, period * log_uniform(rng, 0.7, 1.4))
    combine = np.prod if len(waves) == 2 and rng.random() < 0.35 else np.sum
    texture: Planes = np.asarray(combine(waves, 0), np.float32)
    if rng.random() < 0.25:
        texture = np.tanh(rng.uniform(1, 4) * (texture + rng.normal(0, 0.3)))
    texture *= log_uniform(rng, 2.5, 24) / 255 / rms(texture)
    if rng.random() < 0.5:  # it fades in folds, or ends at a seam
        texture *= (0.7 + log_uniform(rng, 0.2, 6) * smooth_field(height, width, 48, rng)).clip(0, 1.3)
    woven: Planes = _backdrop(photo, rng, 0.9) + texture * _colour(rng, 1)
    return woven


def _stars(photo: Planes, rng: Generator) -> Planes:
    """Points spread by a lens, which is what tells them from hot pixels."""
    _, height, width = photo.shape
    count = 1 + round(height * width * log_uniform(rng, 5e-4, 1.5e-2))
    spread, offsets = log_uniform(rng, 0.55, 1.7), np.arange(-_STAR_REACH, _STAR_REACH + 1)
    down, across = (np.exp(-0.5 * ((offsets - rng.random((count, 1)) + 0.5) / spread) ** 2) for _ in "yx")
    peaks = log_uniform(rng, 0.03, 0.25) * np.exp(rng.normal(0, rng.uniform(0.4, 1.1), (count, 1, 1)))
    spots = peaks * down[:, :, None] * across[:, None]
    rows, columns = (rng.integers(side, size=(count, 1)) + offsets for side in (height, width))
    places = ((rows % height)[:, :, None] * width + (columns % width)[:, None]).ravel()
    warmth = rng.normal(0, rng.uniform(0, 0.2), (count, 1, 1))
    light = [np.bincount(places, (spots * np.exp(s * warmth)).ravel(), height * width) for s in (1, 0, -1)]
    sky: Planes = _backdrop(photo, rng, 0.35) + np.reshape(light, photo.shape).astype(np.float32)
    return sky


def _code(photo: Planes, rng: Generator) -> Planes:
    """Random squares or bars of two colours, as in a QR code or a bar code."""
    _, height, width = photo.shape
    side = float(rng.integers(1, 6)) if rng.random() < 0.6 else log_uniform(rng, 1.5, 8)
    rows, columns = (((np.arange(n) + rng.integers(8)) / side).astype(int) for n in (height, width))
    if rng.random() < 0.2:
        rows, columns = (rows * 0, columns) if rng.random() < 0.5 else (rows, columns * 0)
    squares = rng.random((rows[-1] + 1, columns[-1] + 1)) < rng.uniform(0.35, 0.65)
    ink = squares[rows][:, columns][None].astype(np.float32)
    return _printed(blurred(ink, rng.uniform(0.3, 0.9)) if rng.random() < 0.4 else ink, photo, rng)


@cache
def _page() -> Planes:
    """Lines of random letters. Drawing them is slow, so samples are cut from one page."""
    page, rng = Image.new("L", (1024, 1024)), np.random.default_rng(0)
    letters = list(3 * string.ascii_lowercase + string.ascii_uppercase + string.digits + 16 * " ")
    lines = "\n".join("".join(rng.choice(letters, 130)) for _ in range(56))
    ImageDraw.Draw(page).text((0, 0), lines, 255, ImageFont.load_default(16), spacing=3)
    return np.asarray(page, np.float32)[None] / np.float32(255)


def _text(photo: Planes, rng: Generator) -> Planes:
    _, height, width = photo.shape
    zoom = log_uniform(rng, 0.45, 1.6)
    tall, wide = (min(round(side / zoom), 1024) for side in (height, width))
    top, left = rng.integers(1025 - tall), rng.integers(1025 - wide)
    return _printed(resize(_page()[:, top : top + tall, left : left + wide], height, width), photo, rng)


def _shapes(photo: Planes, rng: Generator) -> Planes:
    """Overlapping discs, boxes and lines, upright or turned."""
    _, height, width = photo.shape
    rows, columns = np.indices((height, width), np.float32)
    picture, is_upright = _backdrop(photo, rng, 1), rng.random() < 0.4
    for _ in range(rng.integers(2, 14)):
        y, x = rows - int(rng.integers(height)), columns - int(rng.integers(width))
        angle, (tall, wide) = (
            0 if is_upright else rng.uniform(0, math.pi),
            (log_uniform(rng, 1, 60) for _ in "yx"),
        )
        if rng.random() < 0.3:
            depth = tall - np.hypot(y, x)
        else:
            cosine, sine = math.cos(angle), math.sin(angle)
            depth = np.minimum(
                round(tall) - abs(y * cosine - x * sine), round(wide) - abs(x * cosine + y * sine)
            )
        picture = picture + depth.clip(0, 1) * (_colour(rng, rng.random()) - picture)
    return picture


def _printed(ink: Planes, photo: Planes, rng: Generator) -> Planes:
    dark, light = _colour(rng, rng.uniform(-0.2, 0.3)).clip(0), _colour(rng, rng.uniform(0.5, 1.4)).clip(0, 1)
    first, second = (dark, light) if rng.random() < 0.7 else (light, dark)
    paper = second if rng.random() < 0.6 else 0.7 * second + 0.3 * photo
    printed: Planes = paper + ink * (first - paper)
    return printed


def _sand(photo: Planes, rng: Generator) -> Planes:
    """A rough surface, lit from one side: sand, snow or plaster. Its shadows tell it from film grain."""
    relief = blurred(white_noise(rng, 1, *photo.shape[1:]), log_uniform(rng, 0.5, 1.6))
    relief = np.abs(relief / rms(relief) + np.float32(rng.uniform(0, 1)))
    relief **= rng.uniform(0.7, 2)
    down, across = rng.normal(size=2).tolist()
    slope = down * (np.roll(relief, 1, 1) - relief) + across * (np.roll(relief, 1, 2) - relief)
    texture: Planes = slope / rms(slope) + rng.uniform(-1, 1) * (relief - relief.mean()) / relief.std()
    ground = 0.5 * _backdrop(photo, rng, 0.9) + _colour(rng, rng.uniform(0.1, 0.45))
    lit: Planes = ground * (1 + texture * (log_uniform(rng, 0.04, 0.3) / rms(texture)))
    return lit

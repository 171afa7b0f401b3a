"""The noise levels that a network is told in training, and the results then wanted of it."""

import math

import torch
from numpy.random import Generator
from torch import Tensor

from grainless.core.settings import MAX_NOISE
from grainless.damage.random_fields import log_uniform, white_noise
from grainless.models.model import LEVEL_PER_SCALE, Model
from grainless.training.plan import LevelError
from grainless.training.samples import Batch


def true_levels(model: Model, batch: Batch) -> Tensor:
    """What the network should be told about each sample."""
    if not model.takes_noise:
        return batch.scale * LEVEL_PER_SCALE
    return (batch.damaged - batch.clean).square().flatten(1).mean(1).sqrt()


@torch.no_grad()
def auto_levels(model: Model, batch: Batch) -> Tensor:
    """What the network would be told on Auto."""
    estimator = model.noise_estimator
    return true_levels(model, batch) if estimator is None else estimator.levels(batch.damaged)


@torch.no_grad()
def misjudged(
    model: Model, batch: Batch, levels: Tensor, doubt: LevelError, rng: Generator
) -> tuple[Tensor, Batch]:
    """Levels as the noise estimator or a user might give them, and `batch` with the results then wanted.

    Left to itself, a network learns to see the noise and to ignore a level that is off. So the lower one
    is, the more of the noise it is taught to keep. The higher one is, the nearer it is taught to come to what
    it would give if the clean picture really had that much noise, which on average is smoother.
    """
    told, wanted, most = [], batch.clean.clone(), MAX_NOISE / 255
    for index, level in enumerate(levels.tolist()):
        chance, least = rng.random(), max(1.4 * level, 8 / 255)
        if chance < doubt.set_high and least < most:
            told.append(log_uniform(rng, least, most))
            wanted[index].lerp_(
                _usual_result(model, wanted[index], told[-1], rng), 1 - (level / told[-1]) ** 2
            )
        else:
            is_low = chance > 1 - doubt.set_low
            ratio = log_uniform(rng, 0.05, 0.7) if is_low else math.exp(rng.normal(0, doubt.usual))
            told.append(level * ratio)
            wanted[index].lerp_(batch.damaged[index], max(0, 1 - ratio) ** 2.5)
    return levels.new_tensor(told), batch._replace(clean=wanted)


def _usual_result(model: Model, clean: Tensor, level: float, rng: Generator) -> Tensor:
    """The mean result for `clean` crops with white noise of this level."""
    # Opposite draws cancel most of the noise left, and mirroring cancels the network's own 2×2 pattern.
    noise = clean.new_tensor(white_noise(rng, 2, *clean.shape)) * level
    results = []
    for draw, axes in zip((*noise, *-noise), ((), (2,), (3,), (2, 3)), strict=True):
        noisy = (clean + draw).flip(axes)
        results.append((noisy - model.network(noisy, clean.new_full((len(clean),), level))).flip(axes))
    return torch.stack(results).mean(0)

"""The noise levels that a network is told in training, and the results then wanted of it."""

import math
from functools import partial

import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from grainless.core.settings import MAX_NOISE
from grainless.damage.random_fields import log_uniform
from grainless.models.model import LEVEL_PER_SCALE, Model
from grainless.training.plan import LevelError
from grainless.training.samples import Batch

_FLATTENED_CONTRAST = 0.35  # of the excess level


def true_levels(model: Model, batch: Batch) -> Tensor:
    """What the network should be told about each sample."""
    if batch.level is not None:
        return batch.level
    if not model.takes_noise:
        return batch.scale * LEVEL_PER_SCALE
    return (batch.damaged - batch.clean).square().flatten(1).mean(1).sqrt()


@torch.no_grad()
def auto_levels(model: Model, batch: Batch) -> Tensor:
    """What the network would be told on Auto."""
    estimator = model.noise_estimator
    return true_levels(model, batch) if estimator is None else estimator.levels(batch.damaged)


def as_taught(model: Model, batch: Batch, levels: Tensor, error: LevelError, rng: Generator) -> Batch:
    """`batch` with the levels that the network is told, and the results that are then wanted."""
    if model.takes_noise and batch.level is None:  # a given level is misjudged already
        return _misjudged(batch, levels, error, rng)
    return batch._replace(level=levels)


@torch.no_grad()
def _misjudged(batch: Batch, levels: Tensor, error: LevelError, rng: Generator) -> Batch:
    """Levels as the noise estimator or a user might give them.

    Left to itself, a network learns to see the noise and to ignore a level that is off. So the lower one
    is, the more of the noise it is taught to keep, and the higher, the more faint detail to flatten.
    """
    told, wanted, most = [], batch.clean.clone(), MAX_NOISE / 255
    for index, level in enumerate(levels.tolist()):
        chance, least = rng.random(), max(1.4 * level, 6 / 255)
        if chance < error.set_high and least < most:
            told.append(log_uniform(rng, least, most))
            wanted[index] = _flattened(wanted[index], _FLATTENED_CONTRAST * (told[-1] - 1.2 * level))
        else:
            is_low = chance > 1 - error.set_low
            ratio = log_uniform(rng, 0.03, 0.7) if is_low else math.exp(rng.normal(0, error.usual))
            told.append(level * ratio)
            wanted[index].lerp_(batch.damaged[index], max(0, 1 - ratio**1.5) ** 4)
    return batch._replace(clean=wanted, level=levels.new_tensor(told))


def _flattened(crops: Tensor, contrast: float) -> Tensor:
    """Without detail that is fainter than `contrast`, by a guided filter (He et al. 2010)."""
    box = partial(functional.avg_pool2d, kernel_size=5, stride=1, padding=2, count_include_pad=False)
    mean = box(crops)
    variance = (box(crops.square()) - mean.square()).mean(1, keepdim=True).relu()
    flatness = contrast**2 / (contrast**2 + variance)
    return crops - box(flatness) * crops + box(flatness * mean)

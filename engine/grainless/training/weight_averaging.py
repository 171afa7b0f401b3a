"""Holding back a model that learns from noisy pictures alone.

It learns on half-size pictures, and part of what lowers their loss harms the full-size result. Weights
halfway back to the base's keep most of the gain and little of that harm (after Wortsman et al. 2022).
"""

import copy
from collections.abc import Callable

import torch

from grainless.models.model import Model

_MOST_LOST = 0.15  # dB. Where going back costs more, the base has little to offer these pictures.


@torch.no_grad()
def averaged(tuned: Model, base: Model, score: Callable[[Model], float]) -> tuple[Model, float]:
    """The model halfway from `base` to `tuned`, or `tuned` if that scores clearly better, with its score."""
    halfway = copy.deepcopy(tuned)
    for weight, first in zip(halfway.parameters(), base.parameters(), strict=True):
        weight.lerp_(first, 0.5)
    whole, half = score(tuned), score(halfway)
    return (halfway, half) if half > whole - _MOST_LOST else (tuned, whole)

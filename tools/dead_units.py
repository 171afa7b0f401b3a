"""Bringing dead units back into use.

A long run at a high learning rate leaves most ReLUs of the coarsest blocks off for every input,
and no gradient reaches them again.
"""

import torch
from torch import Tensor

from grainless.models.model import Model
from grainless.networks.multiscale import Block
from grainless.training.levels import true_levels
from grainless.training.samples import Batch
from grainless.training.step import restored

_LEAST_ACTIVITY = 2e-3


@torch.no_grad()
def revive(model: Model, batch: Batch, tied_by: int = 1) -> None:
    """Give units that `batch` hardly ever turns on new inputs and no outputs, so results barely change.

    With `tied_by` over 1, each set of so many is treated as one.
    """
    blocks = [block for block in model.modules() if isinstance(block, Block)]
    activity: dict[torch.nn.Module, Tensor] = {}

    def note(layer: torch.nn.Module, _: object, output: Tensor) -> None:
        activity[layer] = (output > 0).float().mean((0, 2, 3))

    hooks = [block.first.register_forward_hook(note) for block in blocks]
    restored(model, batch, true_levels(model, batch))
    for block, hook in zip(blocks, hooks, strict=True):
        hook.remove()
        dead = (activity[block.first].view(-1, tied_by).mean(1) < _LEAST_ACTIVITY).repeat_interleave(tied_by)
        fresh = Block(len(dead)).first
        for old, new in zip(block.first.parameters(), fresh.parameters(), strict=True):
            old[dead] = new[dead]
        block.second.weight[:, dead] = 0

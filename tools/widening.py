"""Reshaping a trained DnCNN, so that the colour one need not start from nothing."""

import torch

from grainless.networks import DnCNN


@torch.no_grad()
def coloured(network: DnCNN) -> DnCNN:
    """A colour network that does to a grey picture what `network` does."""
    shape = {**network.shape, "channels": 3}
    del shape["family"]
    grown, weights = DnCNN(**shape).train(network.training), network.layers.state_dict()
    colour = grown.layers.state_dict()["0.weight"]
    weights["0.weight"] = weights["0.weight"] / 3 + (colour - colour.mean(1, keepdim=True)) / 4
    for name in list(weights)[-2:]:
        weights[name] = weights[name].repeat_interleave(3, 0)
    grown.layers.load_state_dict(weights)
    return grown

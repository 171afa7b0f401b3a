"""Reshaping a trained DnCNN, so that a larger one need not start from nothing."""

import torch
from torch import nn

from grainless.networks import DnCNN
from grainless.networks.dncnn import BATCH_NORM_EPS
from grainless.networks.layers import Conv

_BLOCK = 3  # a convolution, its batch norm and its ReLU


@torch.no_grad()
def deepened(network: DnCNN, depth: int) -> DnCNN:
    """The same function in `depth` layers. The new ones, spread evenly, pass their input on."""
    width, layers = network.shape["width"], list(network.layers)
    blocks, extra = network.shape["depth"] - 2, depth - network.shape["depth"]
    for place in range(extra, 0, -1):
        passing, norm = Conv(width, width, bias=False), nn.BatchNorm2d(width, eps=BATCH_NORM_EPS)
        nn.init.dirac_(passing.weight)
        norm.weight.fill_((1 + BATCH_NORM_EPS) ** 0.5)
        index = 1 + _BLOCK * (blocks * place // (extra + 1))
        layers[index:index] = [passing, norm, nn.ReLU()]
    grown = _like(network, depth=depth)
    grown.layers.load_state_dict(nn.Sequential(*layers).state_dict())
    return grown


@torch.no_grad()
def coloured(network: DnCNN) -> DnCNN:
    """A colour network that does to a grey picture what `network` does."""
    grown, weights = _like(network, channels=3), network.layers.state_dict()
    colour = grown.layers.state_dict()["0.weight"]
    weights["0.weight"] = weights["0.weight"] / 3 + (colour - colour.mean(1, keepdim=True)) / 4
    for name in list(weights)[-2:]:
        weights[name] = weights[name].repeat_interleave(3, 0)
    grown.layers.load_state_dict(weights)
    return grown


def _like(network: DnCNN, **changes: int) -> DnCNN:
    shape = {**network.shape, **changes}
    del shape["family"]
    return DnCNN(**shape).train(network.training)

"""Recognising a DnCNN from the names and shapes of its tensors."""

import re
from collections import defaultdict

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_weights

from grainless.networks import DnCNN
from grainless.networks.dncnn import BATCH_NORM_EPS

Layer = dict[str, Tensor]

_TORCH_EPS = 1e-5


def recognise(tensors: dict[str, Tensor]) -> DnCNN | None:
    """The network that these weights belong to, with any batch norm folded in.

    None unless they are a plain stack of 3×3 convolutions of one width.
    """
    convolutions, norms = _layers(tensors)
    if not convolutions:
        return None
    first, *middles, last = convolutions
    channels, width = last["weight"].shape[:2]
    takes_level = first["weight"].shape[1] == channels + 1
    if channels not in (1, 3) or len(norms) not in (0, len(middles)):
        return None
    if any(layer["weight"].shape != (width, width, 3, 3) for layer in middles):
        return None

    # A state dict does not record eps. The authors' code and KAIR set their own, and give the
    # first layer a bias. The port that leaves that bias out keeps torch's.
    eps = BATCH_NORM_EPS if "bias" in first else _TORCH_EPS
    with torch.random.fork_rng(devices=[]):
        network = DnCNN(channels, len(convolutions), width, False, takes_level).float().eval()
    ours = [layer for layer in network.layers if isinstance(layer, nn.Conv2d)]
    try:
        for layer, norm in zip(middles, norms, strict=False):
            statistics = norm["running_mean"], norm["running_var"], eps, norm.get("weight"), norm.get("bias")
            layer["weight"], layer["bias"] = fuse_conv_bn_weights(
                layer["weight"], layer.get("bias"), *statistics
            )
        for target, layer in zip(ours, convolutions, strict=True):
            target.load_state_dict({"bias": torch.zeros(target.out_channels), **layer})
    except (RuntimeError, KeyError):
        return None

    meaning = "added" if any("conv_list" in name for name in tensors) else _meaning(network)
    if meaning == "added":  # deepinv's convention
        for parameter in ours[-1].parameters():
            parameter.data.neg_()
    network.shape["residual"] = network.residual = meaning != "picture"
    return network


def _layers(tensors: dict[str, Tensor]) -> tuple[list[Layer], list[Layer]]:
    """The convolutions and the batch norms, each in the order that they run. Empty for other layers."""
    named: dict[str, Layer] = defaultdict(dict)
    for key, tensor in tensors.items():
        name, _, part = key.rpartition(".")
        named[name][part] = tensor.detach().float()
    by_number = sorted(named, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(9), name))
    norms = [named[name] for name in by_number if "running_var" in named[name]]
    convolutions = [named[name] for name in by_number if "running_var" not in named[name]]
    if len(convolutions) < 2 or any("weight" not in c or c["weight"].ndim != 4 for c in convolutions):
        return [], []
    # Whatever they are called, the first layer widens and the last one narrows.
    convolutions.sort(key=lambda layer: layer["weight"].shape[1] - layer["weight"].shape[0])
    return convolutions, norms


@torch.no_grad()
def _meaning(network: DnCNN) -> str:
    """Whether the layers' output is "subtracted", "added" or the "picture", by trying them."""
    if network.takes_level:  # FDnCNN
        return "picture"
    clean = torch.linspace(0.15, 0.85, 32, dtype=torch.float32).expand(1, network.channels, 32, 32)
    noise = torch.from_numpy(np.random.default_rng(0).normal(0, 0.06, clean.shape)).float()
    output = network(clean + noise, torch.zeros(1, dtype=torch.float32))
    if (output - clean).square().mean() < 0.25 * clean.var():
        return "picture"
    return "added" if (noise + output).square().mean() < 0.6 * noise.var() else "subtracted"

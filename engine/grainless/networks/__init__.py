"""The two families of restoring networks, and the noise estimator."""

from typing import Any

from grainless.networks.base import Network
from grainless.networks.dncnn import DnCNN
from grainless.networks.multiscale import MultiScale
from grainless.networks.noise_estimator import NoiseEstimator
from grainless.networks.raw import RawNetwork

__all__ = ["DnCNN", "MultiScale", "Network", "NoiseEstimator", "build_network"]

_FAMILIES: dict[str, type[Network]] = {"dncnn": DnCNN, "multiscale": MultiScale, "raw": RawNetwork}


def build_network(family: str, **shape: Any) -> Network:
    """An untrained network from the `shape` that another one recorded."""
    return _FAMILIES[family](**shape)

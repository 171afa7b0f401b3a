"""A model: a network with its weights, and what is known about it."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

from grainless.models.record import Record
from grainless.networks import DnCNN, Network, NoiseEstimator, build_network

LEVEL_PER_SCALE = 3 / 255
"""A network that is not told the noise level is told its scale times this, 1 when not upscaling."""


class Model(nn.Module):
    """`noise_estimator`, if there is one, finds the level that `network` is given on Auto.

    That of the default deblocker finds the level that a picture had before it was compressed.
    """

    def __init__(
        self,
        network: Network,
        tasks: Sequence[str],
        noise_estimator: NoiseEstimator | None = None,
        name: str = "",
        training_record: Sequence[dict[str, Any]] = (),
    ) -> None:
        super().__init__()
        self.network, self.noise_estimator = network, noise_estimator
        self.tasks, self.name = tuple(tasks), name
        self.training_record = tuple(training_record)
        """One entry for each run that shaped the weights, oldest first."""

    @classmethod
    def from_record(cls, record: Record, name: str) -> "Model":
        """A model of the recorded shape, whose weights are still to be loaded."""
        with torch.random.fork_rng(devices=[]):  # loading must not use up the caller's random numbers
            network = build_network(**record.network)
            estimator = None if record.noise_estimator is None else NoiseEstimator(**record.noise_estimator)
        return cls(network, record.tasks, estimator, name, record.training).float()  # whatever the default is

    @property
    def record(self) -> Record:
        estimator = None if self.noise_estimator is None else self.noise_estimator.shape
        return Record(self.network.shape, estimator, self.tasks, self.training_record)

    @property
    def takes_noise(self) -> bool:
        return self.record.takes_noise

    @property
    def needs_colour_noise(self) -> bool:
        """Whether it takes noise with no colour in it for detail, as other people's colour DnCNNs do."""
        return isinstance(self.network, DnCNN) and self.network.channels == 3 and not self.training_record

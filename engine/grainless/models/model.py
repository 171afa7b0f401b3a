"""A model: a network with its weights, and what is known about it."""

from collections.abc import Sequence
from typing import Any

from torch import nn

from grainless.models.record import Record
from grainless.networks import Network, NoiseMeter

LEVEL_PER_SCALE = 3 / 255
"""A network that is not told the noise level is told its scale times this, 1 when not upscaling."""


class Model(nn.Module):
    """`meter`, if there is one, finds the level that `network` is given on Auto."""

    def __init__(
        self,
        network: Network,
        tasks: Sequence[str],
        meter: NoiseMeter | None = None,
        name: str = "",
        training_record: Sequence[dict[str, Any]] = (),
    ) -> None:
        super().__init__()
        self.network, self.meter = network, meter
        self.tasks, self.name = tuple(tasks), name
        self.training_record = tuple(training_record)
        """One entry for each run that shaped the weights, oldest first."""

    @property
    def record(self) -> Record:
        return Record(self.network.shape, self.meter is not None, self.tasks, self.training_record)

    @property
    def takes_noise(self) -> bool:
        return self.record.takes_noise

"""A model: a network with its weights, and what is known about it."""

from collections.abc import Sequence
from typing import Any

from torch import nn

from grainless.models.record import Record
from grainless.networks import Network, NoiseEstimator

LEVEL_PER_SCALE = 3 / 255
"""A network that is not told the noise level is told its scale times this, 1 when not upscaling."""


class Model(nn.Module):
    """`meter`, if there is one, finds the level that `network` is given on Auto.

    A model may also have a `specialist` for white noise, of the same shape as `network`. Its `judge`
    then reads above zero for the pictures that the specialist restores better.
    """

    def __init__(
        self,
        network: Network,
        tasks: Sequence[str],
        meter: NoiseEstimator | None = None,
        name: str = "",
        training_record: Sequence[dict[str, Any]] = (),
    ) -> None:
        super().__init__()
        self.network, self.meter = network, meter
        self.specialist: Network | None = None
        self.judge: NoiseEstimator | None = None
        self.tasks, self.name = tuple(tasks), name
        self.training_record = tuple(training_record)
        """One entry for each run that shaped the weights, oldest first."""

    @property
    def record(self) -> Record:
        has_meter, has_specialist = self.meter is not None, self.specialist is not None
        return Record(self.network.shape, has_meter, self.tasks, self.training_record, has_specialist)

    def narrowed(self, network: Network) -> "Model":
        """This model with `network` alone to restore every picture. It shares their weights."""
        return Model(network, self.tasks, self.meter, self.name, self.training_record)

    @property
    def takes_noise(self) -> bool:
        return self.record.takes_noise

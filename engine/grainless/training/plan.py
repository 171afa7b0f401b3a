"""How long and how hard to train."""

from dataclasses import dataclass
from typing import Literal

_STEADY = 0.3  # the part of a run before the learning rate starts to fall


@dataclass(frozen=True)
class LevelError:
    """How wrong the noise levels are that a network is told, so that it learns to cope."""

    usual: float = 0.15
    """The noise estimator is never exact, so most are about this far off."""
    set_low: float = 0.05
    set_high: float = 0.08
    """The shares of samples whose level is far off, as a user may set it."""


@dataclass(frozen=True)
class Plan:
    """A run ends after `minutes` or `steps`, whichever comes first. Set at least one."""

    minutes: float | None = None
    steps: int | None = None
    learning_rate: float = 1e-3
    warm_up_steps: int = 30
    batch: int = 3
    """Samples a step. Each is `crops` patches of one picture."""
    crops: int = 4
    patch: int = 64
    loss: Literal["log", "root", "square"] = "log"
    """Of each sample's mean squared error. The earlier in this list, the more light damage counts."""
    overshoot: float = 0.0
    """How many times more an error counts where it passes all the clean values near it, as a halo does."""
    optimizer: Literal["soap", "adam"] = "soap"
    """For the kernels. The other weights always have Adam."""
    live_norm: float = 0.0
    """The part of the run in which batch norms gather statistics. After it they keep them, since those
    of a few patches differ from step to step, and from the ones that a photo is restored with."""
    level_error: LevelError = LevelError()
    symmetric: bool = False
    """Whether the network's weights are tied, as `symmetry` describes. Only for new or tied networks."""
    learns: Literal["all", "network", "noise_estimator"] = "all"
    """With "network", a noise estimator stays as it is and supplies the levels."""
    keeps: Literal["best", "last"] = "best"
    """Over a long run, the held-back score's luck outweighs the small gains at its end."""
    seed: int = 0

    def fraction_done(self, step: int, seconds: float) -> float:
        by_time = seconds / (60 * self.minutes) if self.minutes else 0.0
        return min(1.0, max(by_time, step / self.steps if self.steps else 0.0))

    def learning_rate_at(self, step: int, done: float) -> float:
        return self.learning_rate * min((step + 1) / self.warm_up_steps, 1, (1 - done) / (1 - _STEADY))

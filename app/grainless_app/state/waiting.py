"""How long the user will wait."""

import time
from dataclasses import dataclass, field

_TRUSTED_SECONDS = 1  # before this, starting up outweighs the work


@dataclass
class Countdown:
    """The time left, from the pace so far."""

    done: float = 0.0
    _started: float = field(default_factory=time.monotonic)

    def note(self, done: float) -> None:
        """Zero starts it again."""
        self.done = done
        if done == 0:
            self._started = time.monotonic()

    @property
    def time_left(self) -> str:
        """Nothing until it can be told."""
        taken = time.monotonic() - self._started
        return (
            time_left(taken * (1 - self.done) / self.done) if self.done and taken > _TRUSTED_SECONDS else ""
        )


def long_wait(seconds: float) -> str:
    """Such as "about 3 minutes", or nothing for a wait that needs no warning."""
    if not seconds:
        return ""
    from grainless.backends.timing import SLOW_SECONDS, spoken  # with torch, which an estimate has loaded

    return spoken(seconds) if seconds >= SLOW_SECONDS else ""


def time_left(seconds: float) -> str:
    return (
        f"about {round(seconds / 60)} min left" if seconds > 90 else f"about {max(1, round(seconds))} s left"
    )

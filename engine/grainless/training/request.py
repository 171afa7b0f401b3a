"""What a user asks of training. The command and the dialog both fill in one `Request`. No torch."""

import math
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from grainless.core.errors import GrainlessError
from grainless.core.settings import MAX_NOISE
from grainless.core.steps import Step
from grainless.files.originals import Originals
from grainless.files.paths import status_of
from grainless.models.catalog import bundled_name, find_model

DAMAGES = {
    "camera": Step.DENOISE,
    "gaussian": Step.DENOISE,
    "jpeg": Step.DEBLOCK,
    "blur": Step.SHARPEN,
    "shrink": Step.UPSCALE,
}
"""What can be done to clean images, and the step that undoes it."""
UNTRAINED: dict[str, dict[str, Any]] = {
    "new": {"family": "multiscale"},
    "new-dncnn": {"family": "dncnn", "channels": 1, "depth": 17},
    "new-cdncnn": {"family": "dncnn", "channels": 3, "depth": 20},
}
"""Bases with no weights yet: the multi-scale network, and the paper's in grey and in colour."""
SMALLEST_PATCH = 32
PATCH_STEP = 8


@dataclass(frozen=True)
class Request:
    output: Path
    clean: Path | None = None
    noisy: Path | None = None
    base: str | None = None
    """A model's name or file, or one of `UNTRAINED`. None is the bundled model for the damage."""
    minutes: float = 10
    damage: str = "camera"
    sigma: tuple[float, float] = (0, 55)
    learning_rate: float | None = None
    patch: int = 64
    batch: int = 16
    """Patches a step."""
    device: str = "auto"

    def __post_init__(self) -> None:
        low, high = self.sigma
        problems = {
            "Give a folder of clean images, of noisy images, or both.": not (self.clean or self.noisy),
            "The minutes must be more than 0.": not 0 < self.minutes < math.inf,
            f"The damage must be one of {', '.join(DAMAGES)}.": self.damage not in DAMAGES,
            "Damage is only done to clean images that have no noisy ones.": self.noisy
            and self.damage != "camera",
            f"The noise levels must run upwards, from 0 to {MAX_NOISE}.": not 0 <= low <= high <= MAX_NOISE,
            "The learning rate must be more than 0.": not (
                self.learning_rate is None or self.learning_rate > 0
            ),
            f"The patch must be a multiple of {PATCH_STEP}, from {SMALLEST_PATCH} to 512.": (
                self.patch % PATCH_STEP or not SMALLEST_PATCH <= self.patch <= 512
            ),
            "The batch must be from 1 to 1024.": not 1 <= self.batch <= 1024,
        }
        for message, applies in problems.items():
            if applies:
                raise GrainlessError(message)

    @property
    def task(self) -> str:
        return DAMAGES[self.damage].value

    @property
    def base_name(self) -> str:
        return self.base or model_for(self.damage)

    @property
    def checkpoint(self) -> Path:
        return checkpoint_for(self.output)

    def check_output(self, overwrite: bool) -> None:
        """Refuse to write over an image or the base model. A run that resumes replaces its own output."""
        read = [folder for folder in (self.clean, self.noisy) if folder]
        with suppress(GrainlessError):  # an untrained base has no file, and loading reports a missing one
            read.append(find_model(self.base_name).path)
        originals = Originals(read)
        originals.check(self.output, overwrite or status_of(self.checkpoint) is not None)
        originals.check(self.checkpoint, overwrite=True)

    def as_record(self) -> dict[str, Any]:
        return {
            name: str(value) if isinstance(value, Path) else value for name, value in asdict(self).items()
        }

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Request | None":
        """None if `record` is not one that `as_record` made."""
        try:
            paths = {name: Path(record[name]) for name in ("output", "clean", "noisy") if record[name]}
            return cls(**{**record, **paths, "sigma": tuple(record["sigma"])})
        except (KeyError, TypeError, ValueError):
            return None

    def arguments(self) -> list[str]:
        """The `grainless train` command that asks the same."""
        usual = Request(self.output, clean=Path())
        options: dict[str, object] = {"clean": self.clean, "noisy": self.noisy, "from": self.base}
        for name in ("minutes", "damage", "learning_rate", "patch", "batch", "device"):
            if getattr(self, name) != getattr(usual, name):
                options[name.replace("_", "-")] = getattr(self, name)
        if self.damage == "gaussian":
            options["sigma"] = "{:g}-{:g}".format(*self.sigma)
        words = [word for name, value in options.items() if value for word in (f"--{name}", str(value))]
        return ["grainless", "train", *words, "-o", str(self.output)]


def model_for(damage: str) -> str:
    """The bundled model that undoes `damage`."""
    return bundled_name("gaussian" if damage == "gaussian" else DAMAGES[damage].default_model)


def checkpoint_for(output: Path) -> Path:
    return output.with_name(output.name + ".checkpoint")

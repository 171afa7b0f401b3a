"""What the user chooses. The window, the command and the library all fill in one `Settings`."""

import os
from dataclasses import dataclass
from numbers import Real

from grainless.core.errors import GrainlessError

DEFAULT_MODELS = {"denoise": "photo", "deblock": "deblock", "upscale": "upscale"}
TASKS = tuple(DEFAULT_MODELS)
SCALES = (2, 3, 4)
DEVICES = ("auto", "cpu", "cuda", "mps")
MAX_NOISE = 100
MAX_STRENGTH = 2
MAX_PIXELS = 400_000_000

ModelName = str | os.PathLike[str]


@dataclass(frozen=True)
class Settings:
    """The arguments of `grainless.restore`, checked."""

    task: str = "denoise"
    model: ModelName | None = None
    noise: float | None = None
    scale: int = 2
    strength: float = 1.0
    colour_strength: float | None = None
    device: str = "auto"

    def __post_init__(self) -> None:
        for name, choices in (("task", TASKS), ("scale", SCALES), ("device", DEVICES)):
            if (value := getattr(self, name)) not in choices:
                listed = ", ".join(map(str, choices))
                raise GrainlessError(f"The {name} must be one of {listed}, not {value!r}.")
        _check_range("strength", self.strength, MAX_STRENGTH)
        if self.colour_strength is not None:
            _check_range("colour strength", self.colour_strength, MAX_STRENGTH)
        if self.noise is not None:
            _check_range("noise level", self.noise, MAX_NOISE)

    @property
    def model_name(self) -> ModelName:
        return DEFAULT_MODELS[self.task] if self.model is None else self.model

    @property
    def enlargement(self) -> int:
        """How many times wider the result is."""
        return int(self.scale) if self.task == "upscale" else 1

    @property
    def strengths(self) -> tuple[float, float]:
        """For brightness, then for colour."""
        colour = self.strength if self.colour_strength is None else self.colour_strength
        return float(self.strength), float(colour)


def _check_range(name: str, value: object, most: float) -> None:
    if not (isinstance(value, Real) and 0 <= float(value) <= most):
        raise GrainlessError(f"The {name} must be a number from 0 to {most}, not {value!r}.")


def check_size(pixels: int, enlargement: int = 1) -> None:
    """Refuse a picture that is past the limit, or would be once enlarged."""
    if (total := pixels * enlargement**2) > MAX_PIXELS:
        verb = "has" if enlargement == 1 else f"would, at {enlargement}×, have"
        raise GrainlessError(
            f"The picture {verb} {total / 1e6:,.0f} megapixels, and the limit is {MAX_PIXELS // 10**6}."
        )
